"""`knownfix note`."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import reading, reading_path
from knownfix.cli.logs import STANDARD_INPUT, open_log
from knownfix.cli.options import DatabaseOption
from knownfix.cli.terminal import say, warn
from knownfix.exceptions import InputError
from knownfix.ingest.database import DEFAULT_SOURCES
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.wording import counted
from knownfix.store.notes import note_files

_FOLDER = DEFAULT_SOURCES.with_name("notes")


def note(
    error: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ERROR",
            help="Its line, in which * stands for anything. Without it, standard input is read.",
        ),
    ] = None,
    folder: Annotated[
        Path, typer.Option("--folder", metavar="FOLDER", help="Where to write the note.")
    ] = _FOLDER,
    db: DatabaseOption = None,
) -> None:
    """Draft a maintainer's note that answers an error, from the best fixes so far.

    knownfix note "A '*' is not a registered object"
    """
    from knownfix.knowledge_base import KnowledgeBase
    from knownfix.maintain.notes import draft_note

    text = " ".join(error) if error and error != ["-"] else _standard_input()
    if not text.strip():
        raise InputError("Give the error that the note is for.")
    database = reading_path(db)
    with KnowledgeBase(database) as known:
        answer = known.similar(text)
    with reading(database) as conn:
        draft, files = draft_note(conn, text, answer), note_files(conn)
    path = _write_new(folder.expanduser(), draft.name, draft.text)
    say(str(path))
    found = f"{counted(draft.threads, 'thread')} and {counted(draft.fixes, 'answer')}"
    reader = "sync" if folder == _FOLDER else f"add {path}"
    warn(f"Started from {found}. Edit it, then run `knownfix {reader}`.")
    if draft.unquoted:
        warn(
            f"Its threads have {draft.fixes + draft.unquoted:,} fixes, so it may have several"
            " causes. Everyone gets this note: say how to tell them apart, or narrow its line."
        )
    for name in (r.url.removeprefix(NOTE_SCHEME) for r in answer.results if r.is_note):
        warn(f"Another note answers this error already: {files.get(name, name)}")


def _standard_input() -> str:
    with open_log(STANDARD_INPUT) as log:
        return "".join(log)


def _write_new(folder: Path, name: str, text: str) -> Path:
    """Under the first name that no file has."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers = count(2)
    path = folder / f"{name}.md"
    while True:
        try:
            with path.open("x", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except FileExistsError:
            path = folder / f"{name}-{next(numbers)}.md"
        else:
            return path
