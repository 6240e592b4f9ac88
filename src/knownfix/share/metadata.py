"""A site's metadata file, and the rules of access in it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from knownfix.exceptions import InputError
from knownfix.markup.charset import decode
from knownfix.model.answer import Json

DEFAULT_NAME = "metadata.yml"
SECTION = "knownfix"  # it applies to our database under any file name

# Any of these may hold rules of access, so none may be passed over.
_NAMES = re.compile(r"(?:metadata|datasette)\.(?:ya?ml|json)", re.IGNORECASE)
_RULES = ("allow", "allow_sql")
_MEANT_AS_RULE = re.compile(r"(?i)al+ow(?:s|ed)?(?:[-_ ]?sql)?|permissions?|view[-_]\w+|deny")
_RULE_IN_TEXT = re.compile(r"(?:^|\s)allow:\s+(?:\{?\s*id:|false\b)")
_DEEPEST = 8
_EXAMPLE = "as in `allow: {id: [ada]}`"


def find_metadata(folder: Path) -> Path | None:
    found = sorted(file for file in folder.glob("*") if _NAMES.fullmatch(file.name))
    if len(found) > 1:
        names = " and ".join(file.name for file in found)
        raise InputError(f"{folder} has {names}, and only one can apply: keep one of them.")
    return found[0] if found else None


def read_metadata(path: Path, database: str = SECTION, tables: Sequence[str] = ()) -> Json:
    """Refuse a rule of access that Datasette would pass over, which would leave the site open."""
    text = decode(path.read_bytes())
    with suppress(ValueError):  # JSON is YAML too, but for its tabs
        json.loads(text)
        text = text.replace("\t", " ")
    try:
        root, metadata = yaml.compose(text, yaml.SafeLoader), yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f"{path}, line {mark.line + 1}," if mark else path
        raise InputError(f"{where} is not Datasette metadata: it must be valid YAML.") from None
    if not isinstance(metadata, dict):
        raise InputError(f"{path} is not Datasette metadata: it must be a mapping in valid YAML.")
    for node, fault in _faults(root, (), database, tables):
        raise InputError(f"{path}, line {node.start_mark.line + 1}: {fault}.")
    return metadata


def has_rule(section: object) -> bool:
    """Whether anything is kept from a stranger, be it only one table."""
    return isinstance(section, dict) and any(
        _bars_strangers(value) if key == "allow" else key != "plugins" and has_rule(value)
        for key, value in section.items()
    )


def _bars_strangers(rule: object) -> bool:
    return rule.get("unauthenticated") is not True if isinstance(rule, dict) else rule is not True


def _faults(
    node: yaml.Node | None, place: tuple[str, ...], database: str, tables: Sequence[str]
) -> Iterator[tuple[yaml.Node, str]]:
    """Nodes know their lines, and still have both of two keys with one name."""
    if isinstance(node, yaml.ScalarNode) and _RULE_IN_TEXT.search(node.value):
        yield node, f"an `allow` rule is indented so far that it is part of `{'/'.join(place)}`"
    if isinstance(node, yaml.SequenceNode) and len(place) < _DEEPEST:
        for item in node.value:
            yield from _faults(item, (*place, "-"), database, tables)
    if not isinstance(node, yaml.MappingNode) or len(place) == _DEEPEST or _is_foreign(place):
        return
    earlier: dict[str, yaml.Node] = {}
    for key, value in node.value:
        name = str(key.value)
        if name in earlier and (name in _RULES or "allow" in yaml.serialize(earlier[name])):
            yield key, f"this second `{name}` would replace the first, with its rule: join them"
        earlier[name] = value
        if _MEANT_AS_RULE.fullmatch(name) and place[-1:] != ("queries",):
            if fault := _misplaced(name, place, database, tables) or _malformed(name, value):
                yield key, fault
        elif _needs_settings(name, place) and not (
            isinstance(value, yaml.MappingNode) or value.tag.endswith(":null")
        ):
            yield key, f"`{name}` must have names, and settings under each"
        else:
            yield from _faults(value, (*place, name), database, tables)


def _is_foreign(place: tuple[str, ...]) -> bool:
    """A plugin's settings are its own, but a rule slips easily under the one that signs in."""
    return place[-2:-1] == ("plugins",) and place[-1] != "datasette-auth-passwords"


def _needs_settings(name: str, place: tuple[str, ...]) -> bool:
    match (*place, name):
        case ["databases"] | ["databases", _] | ["databases", _, "tables"]:
            return True
        case ["databases", _, "tables", _]:
            return True
    return False


def _misplaced(name: str, place: tuple[str, ...], database: str, tables: Sequence[str]) -> str:
    if name not in _RULES:
        return f"Datasette ignores `{name}`: write the rule {_EXAMPLE}"
    match place:
        case []:
            return ""
        case ["databases", named, *_] if named not in (SECTION, database):
            return f"this is a rule for {named}, which is not served"
        case ["databases", _]:
            return ""
        case ["databases", named, "tables", table] if name == "allow":
            unknown = f"this is a rule for {named}/{table}, which is not served"
            return "" if table in tables else unknown
        case ["databases", _, "queries", _] if name == "allow":
            return ""
    return (
        f"Datasette ignores `{name}` under `{'/'.join(place)}`: put it at the top level,"
        f" or under `databases/{SECTION}` or `databases/{SECTION}/tables/TABLE`"
    )


def _malformed(name: str, rule: yaml.Node) -> str:
    if isinstance(rule, yaml.MappingNode):
        lists = (v.value if isinstance(v, yaml.SequenceNode) else [v] for _, v in rule.value)
        is_sound = all(isinstance(item, yaml.ScalarNode) for items in lists for item in items)
    else:
        is_sound = rule.tag.endswith(":bool")
    return "" if is_sound else f"`{name}` needs its members indented below it, or {_EXAMPLE}"
