"""`knownfix sync`, and the part of `knownfix add` that takes addresses."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from knownfix.cli.countdown import clear_line, count_down
from knownfix.cli.databases import writing_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.outcomes import clauses_for, show_warnings
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import TROUBLE, say, warn
from knownfix.ingest.database import DEFAULT_SOURCES, declared_private
from knownfix.model.progress import Progress
from knownfix.model.urls import is_github_shorthand, is_web_address
from knownfix.model.wording import counted
from knownfix.store import subscriptions
from knownfix.store.connection import file_of
from knownfix.store.files import exclusive
from knownfix.store.subscriptions import make_private

if TYPE_CHECKING:
    from sqlite_utils import Database

    from knownfix.ingest.config import SourceConfig
    from knownfix.ingest.sync import Scope, SyncResult

_MOST_MISSING_SHOWN = 20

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
    from knownfix.cli.note_changes import update_notes
    from knownfix.ingest.config import parse_since, read_configs, to_sync
    from knownfix.ingest.decisions import keep_unfollowed, maintained
    from knownfix.ingest.notes import files_in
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
            try:
                keep_unfollowed(database, [config.url for config in declared])
                _declare(database, path, declared)
                forget_abandoned(database, declared)
                known = subscriptions.subscriptions(database.conn, removed=True)
                configs = to_sync(known, declared, names or [])
                has_notes, went_well = update_notes(database, path.parent)
                went_well &= _sync(database, configs, scope)
            finally:  # what an interrupted run leaves is cached as well
                if public:
                    _declare(database, path, declared)
                    _erase_private(database)
    if not configs and not has_notes:
        warn(f"Nothing to sync: give `knownfix add` an address, or declare one in {path}.")
    if not went_well:
        raise typer.Exit(TROUBLE)


def is_address(argument: str) -> bool:
    return is_web_address(argument) or is_github_shorthand(argument)


def add_addresses(
    db: "Database", addresses: Sequence[str], since: str | None, limit: int | None
) -> bool:
    """Fetch these addresses and follow them from now on. Returns whether all went well."""
    from knownfix.ingest.config import SourceConfig, holds_credentials, parse_since, tidy_address
    from knownfix.ingest.sync import Scope

    if any(map(holds_credentials, addresses)):
        warn("Credentials in an address are left out: keys come from the environment.")
    configs = [SourceConfig(url) for url in dict.fromkeys(map(tidy_address, addresses))]
    with exclusive(file_of(db.conn), "sync"):
        return _sync(db, configs, Scope(parse_since(since), limit, adding=True))


def _declare(db: "Database", path: Path, declared: Sequence["SourceConfig"]) -> None:
    """`private` holds even for a source that this run leaves out, or cannot reach."""
    with db.atomic():
        if path.is_file():
            subscriptions.record_source_file(db.conn, path)
        make_private(db.conn, declared_private(db.conn, declared), "private")


def _erase_private(db: "Database") -> None:
    from knownfix.ingest.sync import erase_private

    with progress_shown() as progress:
        erased = erase_private(db, progress)
    if erased:
        say(f"Erased {counted(erased, 'private thread')}.")


def _sync(db: "Database", configs: Sequence["SourceConfig"], scope: "Scope") -> bool:
    from knownfix.ingest.sync import sync_all

    went_well = True
    with progress_shown() as progress:
        for result in sync_all(db, configs, scope, _Terminal(progress)):
            clear_line()
            _report(result)
            went_well &= result.went_well
    return went_well


def _report(result: "SyncResult") -> None:
    show_warnings(result.warnings)
    changes = clauses_for(result.outcomes, "added", "updated", "deleted", "removed")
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
class _Terminal:
    progress: Progress

    def tell(self, remark: str) -> None:
        warn(remark)

    def wait(self, seconds: float, reason: str) -> None:
        if reason:
            count_down(seconds, reason)
        else:
            time.sleep(seconds)
