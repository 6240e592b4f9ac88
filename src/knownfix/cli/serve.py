"""`knownfix serve`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, cast

import typer

from knownfix.cli.databases import reading, reading_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import warn
from knownfix.exceptions import InputError
from knownfix.ingest.bundle import bundled
from knownfix.model.wording import counted
from knownfix.publishing.download import DATABASE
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
    from knownfix.ingest.decisions import catch_up
    from knownfix.publishing.folder import (
        contents_of,
        is_for_members,
        is_publication,
        metadata_of,
        open_to_all,
    )
    from knownfix.publishing.metadata import DEFAULT_NAME, has_rule, read_metadata, requires_sign_in
    from knownfix.web.compat import App
    from knownfix.web.open_site import OpenSite
    from knownfix.web.server import make_datasette, path_of, run_server
    from knownfix.web.signing_in import signing_secret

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
    secret, is_closed = signing_secret(settings, warn), requires_sign_in(settings, database.stem)

    def app_over(path: Path) -> App:
        datasette = make_datasette(path, settings, folder=home, base_url=base_url, secret=secret)
        return cast("App", datasette.app())

    def make_app(is_reachable: bool) -> App:
        if is_closed or (home and is_publication(home) and not private):
            return app_over(database)
        is_for_others = is_reachable or path_of(base_url) != "/"
        with progress_shown() as progress:
            return OpenSite(database, app_over, always_copy=is_for_others, progress=progress)

    def announce(origin: str) -> None:
        warn(f"Serving on {origin}{path_of(base_url)} (Ctrl-C stops it)")
        if private and not is_closed:
            warn(f"It needs no signing in, so it leaves out {counted(private, 'private thread')}.")

    with suppress(KeyboardInterrupt):
        run_server(make_app, host, port, announce)


def _published(folder: Path) -> Path:
    database = folder / DATABASE
    if not database.is_file():
        advice = "name a folder that `knownfix publish` wrote, or a database with --db"
        raise InputError(f"There is no {database}: {advice}.")
    return database
