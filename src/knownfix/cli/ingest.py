"""The commands that fill a database: `add`, `sync`, `remove` and `index`."""

import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from sqlite_utils import Database

from knownfix.cli.options import DatabaseOption, writing_path
from knownfix.cli.terminal import TROUBLE, clear_line, count_down, progress_shown, say, warn
from knownfix.exceptions import InputError
from knownfix.http.urls import without_login
from knownfix.ingest.add import AddCounts, add_files
from knownfix.ingest.database import DEFAULT_SOURCES, declared_private
from knownfix.ingest.decisions import keep_unfollowed, maintained
from knownfix.ingest.derive import refresh
from knownfix.ingest.notes import NoteChange, files_in, sync_notes
from knownfix.ingest.workers import using_cluster
from knownfix.model.note import Note
from knownfix.model.progress import Progress
from knownfix.model.urls import is_github_shorthand, is_web_address
from knownfix.model.wording import counted
from knownfix.share.library import copy_named, record_project_folder
from knownfix.sources import STANDARD_INPUT
from knownfix.sources.discourse.reader import forum_at
from knownfix.store import subscriptions
from knownfix.store.connection import file_of, readable
from knownfix.store.files import exclusive
from knownfix.store.notes import count_threads, load_notes
from knownfix.store.queries.candidates import load_source_names
from knownfix.store.save import Outcome
from knownfix.store.subscriptions import make_private

if TYPE_CHECKING:
    from knownfix.ingest.config import SourceConfig
    from knownfix.ingest.sync import Scope, SyncResult

SinceOption = Annotated[
    str | None,
    typer.Option(
        metavar="DATE", help="Fetch only threads active since then: 2024-06-15, or an age: 90d."
    ),
]
LimitOption = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Stop at N new or changed threads from each address."),
]
DaskOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the extraction."),
]

_MOST_MISSING_SHOWN = 20
_MOST_WARNINGS = 20


def add(
    inputs: Annotated[
        list[str],
        typer.Argument(
            metavar="PATH_OR_URL", help="Files, folders, archives, addresses, or - for a pipe."
        ),
    ],
    site: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The site's address, for files that do not name it."),
    ] = None,
    since: SinceOption = None,
    limit: LimitOption = None,
    dask: DaskOption = None,
    db: DatabaseOption = None,
) -> None:
    """Read threads, notes and documentation from files or a site, and make them searchable.

    knownfix add issues.json https://forum.example.org github:owner/repo
    """
    addresses = [given for given in inputs if is_web_address(given) or is_github_shorthand(given)]
    paths = [Path(given) for given in inputs if given not in addresses]
    if site:
        forum_at(site)  # refused now, and not for each topic
    if (since or limit) and not addresses:
        raise InputError("--since and --limit apply to addresses, and only files were given.")
    if paths and not addresses and not any(p == STANDARD_INPUT or p.exists() for p in paths):
        raise InputError(f"{', '.join(map(without_login, inputs))}: no such file or folder.")
    with using_cluster(dask), maintained(writing_path(db), tell=warn) as database:
        _record_project(db)
        read_well = not paths or _add_paths(database, paths, site)
        fetched_well = not addresses or _add_addresses(database, addresses, since, limit)
    if not (read_well and fetched_well):
        raise typer.Exit(TROUBLE)


def sync(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE", help="Only these sources, by name or address."),
    ] = None,
    full: Annotated[
        bool, typer.Option("--full", help="Fetch everything again now, not a share each night.")
    ] = False,
    public: Annotated[
        bool,
        typer.Option(
            "--public", help="For a public site: store no private thread and no hidden text."
        ),
    ] = False,
    since: SinceOption = None,
    limit: LimitOption = None,
    sources: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A TOML list of sources.", show_default=str(DEFAULT_SOURCES)
        ),
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Fetch what has changed at every address that was added or declared, and read the notes.

    knownfix sync --limit 300
    """
    from knownfix.ingest.config import parse_since, read_configs, to_sync
    from knownfix.ingest.remove import forget_abandoned
    from knownfix.ingest.sync import Scope

    scope = Scope(parse_since(since), limit, full, public_only=public)
    path = (sources or DEFAULT_SOURCES).expanduser()
    declared = read_configs(path) if sources or path.exists() else []
    configs, went_well, has_notes = [], True, bool(files_in(path.parent))
    if declared or has_notes or writing_path(db).exists():
        corpus = path.parent if declared else None
        with (
            maintained(writing_path(db), tell=warn, corpus=corpus) as database,
            exclusive(writing_path(db), "sync"),
        ):
            _record_project(db)
            try:
                keep_unfollowed(database, [config.url for config in declared])
                _apply_private(database, path, declared)
                forget_abandoned(database, declared)
                known = subscriptions.subscriptions(database.conn, removed=True)
                configs = to_sync(known, declared, names or [])
                has_notes, went_well = _update_notes(database, path.parent)
                went_well &= _sync(database, configs, scope)
            finally:  # what an interrupted run leaves is cached as well
                if public:
                    _apply_private(database, path, declared)
                    _erase_private(database)
    if not configs and not has_notes:
        warn(f"Nothing to sync: give `knownfix add` an address, or declare one in {path}.")
    if not went_well:
        raise typer.Exit(TROUBLE)


def remove(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE_OR_URL",
            help="A source, a followed address, a thread, a note, a missing item or a pulled site.",
        ),
    ],
    db: DatabaseOption = None,
) -> None:
    """Remove a source or a thread. No later sync brings it back.

    knownfix remove forum.example.org
    """
    from knownfix.ingest.remove import remove_all

    if not db and not (names := _remove_copies(names)):
        return
    readable(writing_path(db)).close()  # a missing database is not made just to stay empty
    with progress_shown() as progress, maintained(writing_path(db), progress, warn) as database:
        removal = remove_all(database, names, progress)
    if removal.given_up:
        say(f"Gave up on {counted(removal.given_up, 'missing item')}.")
    if removal.notes:
        say(f"Removed {counted(removal.notes, 'note')}.")
    if removal.given_up + removal.notes < len(set(names)):
        say(f"Removed {counted(removal.threads, 'thread')}.")


def index(dask: DaskOption = None, db: DatabaseOption = None) -> None:
    """Rebuild the errors, fixes and index from the stored threads, with no network."""
    path = writing_path(db)
    readable(path).close()  # a mistyped name must not become a new, empty database
    with (
        using_cluster(dask),
        progress_shown() as progress,
        maintained(path, progress, warn) as database,
    ):
        refresh(database, progress, everything=True)
        threads = database.table("threads").count
    say(f"Indexed {counted(threads, 'thread')}.")


def _remove_copies(names: Sequence[str]) -> list[str]:
    """Drop the pulled copies of the sites among these names. Returns the other names."""
    others = []
    for name in dict.fromkeys(names):
        if copy := copy_named(name):
            copy.remove()
            say(f"Removed {copy.site} from the library.")
        else:
            others.append(name)
    return others


def _record_project(db: Path | None) -> None:
    """So that a database with the default name is found from other folders."""
    if not db:
        record_project_folder(Path.cwd())


def _add_paths(database: Database, paths: list[Path], site: str | None) -> bool:
    with progress_shown() as progress:
        counts = add_files(
            database, paths, site=site, progress=progress, report=lambda p: warn(str(p))
        )
    _show_warnings(counts.warnings)
    _show_note_changes(database.conn, counts.notes)
    if counts.outcomes.total() or counts.sections or counts.problems or not counts.notes:
        say(_added_summary(counts))
    return not counts.problems


def _added_summary(counts: AddCounts) -> str:
    clauses = []
    if counts.outcomes.total() or not counts.sections:
        clauses.append(f"added {counted(counts.outcomes['added'], 'thread')}")
        clauses += _clauses_for(counts.outcomes, "updated", "unchanged", "removed", "link")
    if counts.sections:
        clauses.append(f"added {counted(counts.sections['added'], 'section')} of documentation")
        clauses += _clauses_for(counts.sections, "updated", "unchanged", "deleted", "removed")
    if counts.passed_over:
        clauses.append(f"passed over {counted(counts.passed_over, 'other file')}")
    if counts.problems:
        clauses.append(f"skipped {counts.problems:,} that could not be read")
    return "A" + ", ".join(clauses)[1:] + "."


def _add_addresses(
    db: Database, addresses: Sequence[str], since: str | None, limit: int | None
) -> bool:
    """Fetch these addresses and follow them from now on. Returns whether all went well."""
    from knownfix.ingest.config import SourceConfig, holds_credentials, parse_since, tidy_address
    from knownfix.ingest.sync import Scope

    if any(map(holds_credentials, addresses)):
        warn("Credentials in an address are left out: keys come from the environment.")
    configs = [SourceConfig(url) for url in dict.fromkeys(map(tidy_address, addresses))]
    with exclusive(file_of(db.conn), "sync"):
        return _sync(db, configs, Scope(parse_since(since), limit, adding=True))


def _apply_private(db: Database, path: Path, declared: Sequence["SourceConfig"]) -> None:
    """Apply `private = true`, even to a source that this run leaves out or cannot reach."""
    with db.atomic():
        if path.is_file():
            subscriptions.record_source_file(db.conn, path)
        make_private(db.conn, declared_private(db.conn, declared), "private")


def _erase_private(db: Database) -> None:
    from knownfix.ingest.sync import erase_private

    with progress_shown() as progress:
        erased = erase_private(db, progress)
    if erased:
        say(f"Erased {counted(erased, 'private thread')}.")


def _sync(db: Database, configs: Sequence["SourceConfig"], scope: "Scope") -> bool:
    from knownfix.ingest.sync import sync_all

    went_well = True
    with progress_shown() as progress:
        for result in sync_all(db, configs, scope, _SyncDisplay(progress)):
            clear_line()
            _show_result(result)
            went_well &= result.went_well
    return went_well


def _show_result(result: "SyncResult") -> None:
    _show_warnings(result.warnings)
    changes = _clauses_for(result.outcomes, "added", "updated", "deleted", "removed")
    if result.made_private:
        changes.append(f"made {result.made_private:,} private")
    if changes or result.went_well:
        ending = " `knownfix sync` fetches the rest." if result.reached_limit else ""
        say(f"{result.address}: {', '.join(changes) or 'nothing new'}.{ending}")
    if result.missing:
        warn(
            f"{result.address}: failed to fetch {counted(len(result.missing), 'item')}."
            " Each sync tries again; to stop that, run `knownfix remove ITEM`."
        )
    for failed in result.missing[:_MOST_MISSING_SHOWN]:
        warn(f"   {failed}")
    if len(result.missing) > _MOST_MISSING_SHOWN:
        warn("   `knownfix status` lists the others.")
    if result.failure:
        warn(f"{result.address} failed. {result.failure}")


@dataclass(frozen=True, slots=True)
class _SyncDisplay:
    progress: Progress

    def tell(self, remark: str) -> None:
        warn(remark)

    def wait(self, seconds: float, reason: str) -> None:
        if reason:
            count_down(seconds, reason)
        else:
            time.sleep(seconds)


def _update_notes(db: Database, corpus: Path) -> tuple[bool, bool]:
    """Read the note files again. Returns whether there were any, and whether all were good."""
    with db.atomic():
        changes, problems = sync_notes(db.conn, corpus)
    if changes:
        with progress_shown() as progress:
            refresh(db, progress)
    _show_note_changes(db.conn, changes)
    for problem in problems:
        warn(str(problem))
    if problems:
        warn(f"Skipped {counted(len(problems), 'bad note')}. Any earlier version stays in use.")
    return bool(changes or problems), not problems


def _show_note_changes(conn: sqlite3.Connection, changes: Sequence[NoteChange]) -> None:
    for outcome, note in changes:
        if outcome == "deleted":
            say(f"Deleted the note {note.name}, whose file has gone.")
        elif outcome != "unchanged":
            say(f"{outcome.capitalize()} the note {note.name}: {_note_effect(conn, note)}.")
            for warning in _note_warnings(conn, note):
                warn(f"   {warning}")
    if unchanged := sum(change.outcome == "unchanged" for change in changes):
        say(f"{counted(unchanged, 'note')} unchanged.")


def _note_effect(conn: sqlite3.Connection, note: Note) -> str:
    if note.ignore:
        return "its lines are no errors"
    if threads := count_threads(conn, note.name):
        return f"it {'answers' if note.body else 'joins'} {counted(threads, 'thread')}"
    return "no thread has its errors yet" if note.errors else "it answers its questions"


def _note_warnings(conn: sqlite3.Connection, note: Note) -> Iterator[str]:
    sources = load_source_names(conn)
    if sources and not any(note.is_for(name, url) for _, name, url, _ in sources):
        yield f"No source here is called {note.source}: `knownfix status` lists them."
    for other in load_notes(conn):
        is_rival = other.name != note.name and other.source == note.source
        if is_rival and (shared := {*other.examples} & {*note.examples}):
            yield f"The note {other.name} has `{min(shared)}` too, and only one will get it."
    if not (note.body or note.ignore) and len(note.errors) == 1 and "*" not in note.errors[0]:
        yield "It has no text below its second `---`, so it answers nobody."


def _clauses_for(outcomes: Counter[Outcome], *wanted: Outcome) -> list[str]:
    """A clause for each of the wanted outcomes that happened."""
    clauses: dict[Outcome, str] = {
        "added": f"added {counted(outcomes['added'], 'thread')}",
        "updated": f"updated {outcomes['updated']:,}",
        "unchanged": f"found {outcomes['unchanged']:,} unchanged",
        "deleted": f"deleted {outcomes['deleted']:,}",
        "removed": f"left out {outcomes['removed']:,} that you removed",
        "link": f"noted {counted(outcomes['link'], 'link')} to merged fixes",
    }
    return [clauses[outcome] for outcome in wanted if outcomes[outcome]]


def _show_warnings(warnings: Sequence[str]) -> None:
    for warning in warnings[:_MOST_WARNINGS]:
        warn(warning)
    if more := warnings[_MOST_WARNINGS:]:
        warn(f"… and {counted(len(more), 'more warning')} of this kind.")
