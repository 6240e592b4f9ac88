"""`knownfix serve`."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import reading, reading_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import warn
from knownfix.exceptions import InputError
from knownfix.ingest.bundle import bundled
from knownfix.model.wording import counted
from knownfix.share.library import DATABASE
from knownfix.store.queries.pages import table_names
from knownfix.store.queries.reports import count_private_threads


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
    from knownfix.ingest.decisions import catch_up
    from knownfix.share.metadata import DEFAULT_NAME, has_rule, read_metadata
    from knownfix.share.publish import (
        contents_of,
        is_for_members,
        is_publication,
        metadata_of,
        open_to_all,
    )
    from knownfix.web.server import make_datasette, run_server, signing_secret

    home = folder and contents_of(folder)
    database = _published(home) if home else reading_path(db)
    if not home:
        with progress_shown() as progress:
            catch_up(database, progress)
    with reading(database) as conn:  # if it cannot be used, say so now and not on every page
        private, tables = count_private_threads(conn), table_names(conn)
    file = metadata or (folder and metadata_of(folder)) or bundled(DEFAULT_NAME)
    settings = read_metadata(file, database.stem, tables)
    if home and is_for_members(home) and not has_rule(settings):
        raise open_to_all(file)
    secret = signing_secret(settings, warn)
    datasette = make_datasette(database, settings, folder=home, base_url=base_url, secret=secret)
    is_published = bool(home and is_publication(home))
    with suppress(KeyboardInterrupt):
        run_server(
            datasette,
            host,
            port,
            partial(_announce, private),
            is_published=is_published,
            showing=progress_shown,
        )


def _announce(private_threads: int, url: str, is_copy: bool) -> None:
    warn(f"Serving on {url} (Ctrl-C stops it)")
    if is_copy:
        without = f", without {counted(private_threads, 'private thread')}" * (private_threads > 0)
        warn(f"Visitors need not sign in, so they see a cleaned copy{without}.")


def _published(folder: Path) -> Path:
    database = folder / DATABASE
    if not database.is_file():
        advice = "name a folder that `knownfix publish` wrote, or a database with --db"
        raise InputError(f"There is no {database}: {advice}.")
    return database
