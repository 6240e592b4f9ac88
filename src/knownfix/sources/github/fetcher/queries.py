"""The documents that are sent to GitHub, put together from `queries.graphql`."""

import re
from functools import cache
from importlib.resources import files

DEFINITIONS = {
    name: text
    for text, name in re.findall(
        r"^((?:query|fragment) (\w+).*?)(?=\n\n|\Z)",
        files(__package__).joinpath("queries.graphql").read_text("utf-8"),
        re.MULTILINE | re.DOTALL,
    )
}


@cache
def document(query: str, *, for_old_server: bool = False) -> str:
    """A query with just the fragments that it uses, since GitHub refuses an unused one."""
    names, parts = [query], []
    for name in names:
        parts.append(re.sub(r".*# newer" if for_old_server else " # newer", "", DEFINITIONS[name]))
        names += sorted({*re.findall(r"\.\.\.(\w+)", parts[-1])} - {*names})
    return "\n".join(parts)
