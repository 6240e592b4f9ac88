"""`knownfix serve`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import reading, reading_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.terminal import warn
from knownfix.exceptions import InputError
from knownfix.ingest.bundle import bundled
from knownfix.model.wording import counted
from knownfix.publishing.download import DATABASE
from knownfix.publishing.metadata import DEFAULT_NAME, find_metadata
from knownfix.store.queries.counts import count_private_threads
from knownfix.store.queries.table_queries import table_names


def serve(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="DIR", help="A folder that `knownfix publish` wrote."),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[
        int, typer.Option("--port", "-p", min=0, max=65535, help="Listen here; 0 takes a free one.")
    ] = 8001,
    base_url: Annotated[
        str, typer.Option(metavar="PATH", help="The site's path, behind a proxy.")
    ] = "/",
    metadata: Annotated[
        Path | None,
        typer.Option("--metadata", "-m", metavar="FILE", help="Your own copy of metadata.yml."),
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Start the site: a page to paste errors into, and the tables to browse.

    knownfix serve --port 8001
    """
    database = _published(folder) if folder else reading_path(db)
    with reading(database) as conn:  # if it cannot be used, say so now and not on every page
        private, tables = count_private_threads(conn), table_names(conn)
    from knownfix.web.metadata import check_sections, read_metadata
    from knownfix.web.server import make_datasette, run_server
    from knownfix.web.signing_in import signing_secret

    settings = read_metadata(
        metadata or (folder and find_metadata(folder)) or bundled(DEFAULT_NAME)
    )
    check_sections(settings, database.stem, tables)
    secret = signing_secret(settings, warn)
    datasette = make_datasette(database, settings, folder=folder, base_url=base_url, secret=secret)
    with suppress(KeyboardInterrupt):
        run_server(datasette, host, port, partial(_announce, private))


def _announce(private_threads: int, url: str) -> None:
    warn(f"Serving on {url} (Ctrl-C stops it)")
    if private_threads:
        shown = counted(private_threads, "private thread")
        warn(f"It shows {shown}: give the public a copy from `knownfix publish` instead.")


def _published(folder: Path) -> Path:
    database = folder / DATABASE
    if not database.is_file():
        advice = "name a folder that `knownfix publish` wrote, or a database with --db"
        raise InputError(f"There is no {database}: {advice}.")
    return database
