"""`--from` at the command line: which sources to ask, what they were sent, and how to begin."""

import os
import shlex
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.terminal import styled, warn, wrapped
from knownfix.exceptions import InputError, KnownfixError
from knownfix.model import wording
from knownfix.model.answer import Answer
from knownfix.store.connection import readable
from knownfix.store.threads import source_urls

FROM_VARIABLE = "KNOWNFIX_FROM"
HOW_TO_BEGIN = (
    "--from takes an installed package, github:OWNER/REPO, a forum's address or stackoverflow,\n"
    "and sends it a few words of the error. `knownfix pull` or `add` gets a whole database."
)

FromOption = Annotated[
    list[str] | None,
    typer.Option(
        "--from",
        metavar="SOURCE",
        help="Also ask a package's tracker, github:OWNER/REPO, a forum or stackoverflow. It is sent"
        f" a few words of the error. May be given several times. Also {FROM_VARIABLE}.",
    ),
]

_MOST_SUGGESTED = 2
_MOST_LOOKED_UP = 10


def named_sources(given: Sequence[str] | None, *, instead: str = "") -> list[str]:
    """Only the user's own word counts. `instead` is an option that leaves no source to ask."""
    if given and instead:
        raise InputError(f"Give only one of --from and {instead}.")
    return [] if instead else list(given or os.environ.get(FROM_VARIABLE, "").split())


def with_pulled_copies(paths: Sequence[Path], names: Sequence[str]) -> tuple[list[Path], list[str]]:
    """The databases to search and the sources to ask. A source that was pulled is not asked."""
    if not names:
        return [*paths], []
    from knownfix.ingest.live import locate
    from knownfix.share.library import Copy, copies
    from knownfix.share.projects import project_named

    holders: dict[str, Copy] = {}
    for one in copies():
        with suppress(KnownfixError), closing(readable(one.path)) as conn:
            holders |= dict.fromkeys(map(str.lower, source_urls(conn)), one)
    searched, asked = [*paths], []
    for name in names:
        copy = project = None
        with suppress(InputError):  # the lookup says what is wrong with the name
            copy = holders.get(locate(name).name.lower())
        with suppress(InputError):
            project = project_named(name)
        if copy := copy or (project.pulled_copy if project else None):
            remark = f"Using your copy of {copy.site}, pulled on {copy.pulled_at[:10]}."
            searched.append(copy.path)
        else:
            remark = project.pull_advice if project else ""
            asked.append(name)
        if remark:
            warn(styled(remark, "dim"))
    return searched, asked


def show_searches(answer: Answer) -> int:
    """Print a line for each source. Returns how many rows of the terminal they take."""
    rows = 0
    for search in answer.live:
        line = wording.live_search(search)
        for row in wrapped(line, margin=0) if sys.stderr.isatty() else [line]:
            warn(styled(row, "yellow" if search.failure else "dim"))
            rows += 1
    return rows


def with_versions_installed(
    answer: Answer, names: Sequence[str], output: str, program: str
) -> Answer:
    """Judge each release by the version that is installed, where the output shows none."""
    from knownfix.extract.versions import parsed, project_of
    from knownfix.search.installed import Installed
    from knownfix.sources.packages import packages_in, versions_of

    sources = {one.source for one in answer.advice} | {one.source for one in answer.offered}
    unknown = [source for source in sources if project_of(source) not in answer.versions]
    likely = [*map(project_of, unknown), *names, *packages_in(output)[:_MOST_LOOKED_UP]]
    found = versions_of(unknown, likely, program) if unknown else {}
    have = {project_of(source): version for source, version in found.items() if parsed(version)}
    return Installed(have | dict(answer.versions)).applied_to(answer, "") if have else answer


def has_failed(answer: Answer) -> bool:
    """Whether nothing was found, and a source that could not be asked may be why."""
    return answer.verdict == "unknown" and any(search.failure for search in answer.live)


def first_steps(text: str, command: str, program: str = "") -> str:
    """What to type with no database. `command` is the user's own, with `{}` for the sources."""
    from knownfix.sources.packages import find_package, packages_in

    packages = (find_package(name, program) for name in packages_in(text)[:_MOST_LOOKED_UP])
    names = dict.fromkeys(one.name.lower() for one in packages if one and one.repository)
    options = [f"--from {shlex.quote(name)}" for name in names][:_MOST_SUGGESTED]
    typed = command.replace("{}", " ".join(options) or "--from PROJECT", 1)
    return f"There is no database yet. To ask the project itself:\n\n    {typed}\n\n{HOW_TO_BEGIN}"
