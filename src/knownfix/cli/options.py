"""The options that commands share, and the databases that `--db` and `--url` stand for."""

import os
import shlex
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

import typer

from knownfix.cli.live import HOW_TO_BEGIN, with_pulled_copies
from knownfix.cli.terminal import progress_shown, warn
from knownfix.exceptions import DatabaseError, InputError, KnownfixError
from knownfix.ingest.database import open_as_declared
from knownfix.store.connection import explained, snapshot

if TYPE_CHECKING:
    from knownfix.knowledge_base import KnowledgeBase
    from knownfix.search.remote import RemoteSite

DATABASE_VARIABLE = "KNOWNFIX_DB"
DEFAULT_DATABASE = Path("index/knownfix.db")
EXAMPLES = Path("examples")  # as a database's name, unless there is such a file

DatabaseOption = Annotated[
    Path | None,
    typer.Option(
        "--db",
        envvar=DATABASE_VARIABLE,
        metavar="FILE",
        help="The database.",
        show_default=str(DEFAULT_DATABASE),
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
DatabasesOption = Annotated[
    list[Path] | None,
    typer.Option(
        "--db",
        metavar="FILE",
        help=f"A database; may be given several times. Also {DATABASE_VARIABLE}.",
        show_default=f"the library and {DEFAULT_DATABASE}",
    ),
]
UrlOption = Annotated[
    str | None,
    typer.Option("--url", metavar="SITE", help="Ask this site instead. Only the errors are sent."),
]
FullOption = Annotated[
    bool, typer.Option("--full", help="Show all of the answer, even if it is more than a screen.")
]
HaveOption = Annotated[
    list[str] | None,
    typer.Option(
        "--have", metavar="NAME=VERSION", help="A version that you use; may be given several times."
    ),
]
SourceOption = Annotated[
    str, typer.Option(metavar="NAME", help="Only this forum, repository or list.")
]
PeriodOption = Annotated[
    str,
    typer.Option("--period", metavar="NAME", help="week, month, quarter, year, all, or e.g. 2024."),
]
FormatOption = Annotated[
    Literal["text", "json", "markdown"] | None,
    typer.Option("--format", case_sensitive=False, help="How to print.", show_default="text"),
]
Form = TypeVar("Form", bound=str)


def chosen_format(form: Form | None, wants_json: bool) -> Form | Literal["text", "json"]:
    if wants_json and form not in (None, "json"):
        raise InputError(f"Give only one of --json and --format {form}.")
    return "json" if wants_json else form or "text"


def writing_path(db: Path | None) -> Path:
    return (db or DEFAULT_DATABASE).expanduser()


def own_path(*, of_any_project: bool = True) -> Path | None:
    """The default database: here, else of the project that we are in, else the last one built."""
    if DEFAULT_DATABASE.exists():
        return DEFAULT_DATABASE
    from knownfix.share.library import project_folders

    built = [
        folder for folder in project_folders() if os.access(folder / DEFAULT_DATABASE, os.R_OK)
    ]
    above = [folder for folder in Path.cwd().parents if folder in built] if built else []
    folders = above + built if of_any_project else above
    return folders[0] / DEFAULT_DATABASE if folders else None


def _announced(path: Path | None) -> Path | None:
    if path not in (None, DEFAULT_DATABASE):
        warn(f"No database at {DEFAULT_DATABASE}, so this uses {path}.")
    return path


def reading_path(db: Path | None) -> Path:
    """The named database, else the default one, else the one pulled site."""
    if db == EXAMPLES and not EXAMPLES.is_file():
        from knownfix.ingest.bundle import examples_database

        return examples_database()
    if db or DEFAULT_DATABASE.exists():
        return writing_path(db)
    from knownfix.share.library import copies

    missing = f"No database at {DEFAULT_DATABASE}"
    match copies():
        case []:
            raise InputError(
                f"{missing}. Get one with `knownfix pull` or `knownfix add`,"
                f" or try the bundled examples with --db {EXAMPLES}."
            )
        case [copy]:
            warn(f"{missing}, so this uses your copy of {copy.site}.")
            return copy.path
        case several:
            choices = "".join(f"\n  {c.site}: --db {shlex.quote(str(c.path))}" for c in several)
            raise InputError(f"{missing}. Choose one of the sites that you pulled:{choices}")


@contextmanager
def reading(db: Path | None) -> Iterator[sqlite3.Connection]:
    """A snapshot of the named database, the user's own, or the one that `reading_path` chooses."""
    path = reading_path(db or _announced(own_path()))
    with progress_shown() as progress:
        conn = open_as_declared(path, progress)
    with closing(conn), explained(path), snapshot(conn):
        yield conn


def searched_paths(
    named: Sequence[Path] | None, url: str | None = None, *, of_any_project: bool = True
) -> list[Path]:
    """The databases to search: the named ones, or else the user's own and the pulled copies."""
    if url is not None:
        if named:
            raise InputError("Give only one of --db and --url.")
        return []
    if not named and (variable := os.environ.get(DATABASE_VARIABLE)):
        named = [Path(variable)]
    if named:
        return [*map(reading_path, named)]
    own = [path] if (path := _announced(own_path(of_any_project=of_any_project))) else []
    return [*own, *_library_paths(is_all=not own)]


def opened(
    paths: Sequence[Path], url: str | None, sources: Sequence[str] = ()
) -> "KnowledgeBase | RemoteSite":
    """What a lookup asks: the site if there is one, else the databases and the sources."""
    if url is not None:
        from knownfix.search.remote import RemoteSite

        return RemoteSite(url)
    from knownfix.knowledge_base import KnowledgeBase

    if not (paths or sources):
        raise InputError(f"There is no database to search yet. {HOW_TO_BEGIN}")
    paths, sources = with_pulled_copies(paths, sources)
    with progress_shown() as progress:
        return KnowledgeBase(*paths, ask=sources, progress=progress)


def _library_paths(*, is_all: bool) -> list[Path]:
    """The pulled copies that can be used. A damaged one is named and passed over."""
    from knownfix.share.library import copies

    usable, found = [], copies()
    for copy in found:
        try:
            with progress_shown() as progress:
                open_as_declared(copy.path, progress).close()
            usable.append(copy.path)
        except KnownfixError:
            warn(f"The copy of {copy.site} cannot be used: `knownfix pull` replaces it.")
    if is_all and found and not usable:
        raise DatabaseError("No database can be searched.")
    return usable
