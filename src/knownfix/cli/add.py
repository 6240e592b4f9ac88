"""`knownfix add`."""

from pathlib import Path
from typing import Annotated

import typer
from sqlite_utils import Database

from knownfix.cli.databases import writing_path
from knownfix.cli.index import DaskOption
from knownfix.cli.note_changes import show_note_changes
from knownfix.cli.options import DatabaseOption
from knownfix.cli.outcomes import clauses_for, show_warnings
from knownfix.cli.progress import progress_shown
from knownfix.cli.sync import LimitOption, SinceOption, add_addresses, is_address
from knownfix.cli.terminal import TROUBLE, say, warn
from knownfix.exceptions import InputError
from knownfix.http.urls import without_login
from knownfix.ingest.add import AddCounts, add_files
from knownfix.ingest.decisions import maintained
from knownfix.ingest.workers import using_cluster
from knownfix.model.wording import counted
from knownfix.sources.discourse.reader import forum_at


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
    """Read threads and notes from files or from a site, and make them searchable.

    knownfix add issues.json https://forum.example.org github:owner/repo
    """
    addresses = [given for given in inputs if is_address(given)]
    paths = [_path(given) for given in inputs if not is_address(given)]
    if site:
        forum_at(site)  # refused now, and not for each topic
    if (since or limit) and not addresses:
        raise InputError("--since and --limit apply to addresses, and only files were given.")
    if paths and not addresses and not any(path.exists() for path in paths):
        raise InputError(f"{', '.join(map(without_login, inputs))}: no such file or folder.")
    with using_cluster(dask), maintained(writing_path(db), tell=warn) as database:
        read_well = not paths or _add_paths(database, paths, site)
        fetched_well = not addresses or add_addresses(database, addresses, since, limit)
    if not (read_well and fetched_well):
        raise typer.Exit(TROUBLE)


def _path(given: str) -> Path:
    return Path("/dev/stdin" if given == "-" else given)


def _add_paths(database: Database, paths: list[Path], site: str | None) -> bool:
    with progress_shown() as progress:
        counts = add_files(
            database, paths, site=site, progress=progress, report=lambda p: warn(str(p))
        )
    show_warnings(counts.warnings)
    show_note_changes(database.conn, counts.notes)
    if counts.outcomes.total() or counts.problems or not counts.notes:
        say(_summary(counts))
    return not counts.problems


def _summary(counts: AddCounts) -> str:
    clauses = [f"Added {counted(counts.outcomes['added'], 'thread')}"]
    clauses += clauses_for(counts.outcomes, "updated", "unchanged", "removed", "link")
    if counts.passed_over:
        clauses.append(f"passed over {counted(counts.passed_over, 'other file')}")
    if counts.problems:
        clauses.append(f"skipped {counts.problems:,} that could not be read")
    return ", ".join(clauses) + "."
