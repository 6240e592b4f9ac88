"""The commands that make a site: `publish` and `serve`."""

import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.options import DatabaseOption, reading, reading_path
from knownfix.cli.terminal import progress_shown, say, warn
from knownfix.exceptions import InputError
from knownfix.http.urls import site_address
from knownfix.ingest.bundle import bundled
from knownfix.ingest.decisions import catch_up
from knownfix.model.wording import counted
from knownfix.share.faq import FOLDER, INDEX
from knownfix.share.library import DATABASE
from knownfix.share.publish import (
    contents_of,
    is_for_members,
    is_publication,
    metadata_of,
    open_to_all,
    publish_to,
)
from knownfix.store.public_copy import PublishCounts
from knownfix.store.queries.pages import table_names
from knownfix.store.queries.reports import count_private_threads


def publish(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new folder, or an earlier publication.")
    ],
    url: Annotated[
        str,
        typer.Option(
            metavar="SITE", help="Where DIR will be on the web. Also writes an FAQ there."
        ),
    ] = "",
    members: Annotated[
        bool, typer.Option("--members", help="Only for those who sign in: write DIR.members.")
    ] = False,
    force: Annotated[
        bool, typer.Option("--force", help="Publish even if most threads have gone.")
    ] = False,
    db: DatabaseOption = None,
) -> None:
    """Write a folder to host: a cleaned copy of the database, its metadata and a Dockerfile.

    knownfix publish site/
    """
    named, site = folder.expanduser(), url and site_address(url, "--url")
    path = reading_path(db)
    with progress_shown() as progress:
        catch_up(path, progress)
    with reading(path) as conn, progress_shown() as progress:
        counts = publish_to(
            named, conn, progress, members=members, site=site, force=force, warn=warn
        )
    home = contents_of(named)
    say(f"Published {counted(counts.threads, 'thread')} to {home}{_left_out(counts)}.")
    if url and (home / FOLDER).is_dir():
        say(f"Its FAQ starts at {home / INDEX}.")
    if home != named:
        say(f"It is for members, so {folder} holds none of it, and its metadata is in {home}.")
    say(f"Look it over with: knownfix serve {shlex.quote(str(folder))}")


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
    uncleaned: Annotated[
        bool,
        typer.Option("--uncleaned", help="For this machine alone: no copy, and no key."),
    ] = False,
    db: DatabaseOption = None,
) -> None:
    """Start the site: a page to paste errors into, and the tables to browse.

    knownfix serve --port 8001
    """
    from knownfix.share.metadata import DEFAULT_NAME, has_rule, read_metadata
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
            uncleaned=uncleaned,
            showing=progress_shown,
        )


def _left_out(counts: PublishCounts) -> str:
    amounts = {"private thread": counts.private_threads, "hidden post": counts.hidden_posts}
    parts = [counted(amount, noun) for noun, amount in amounts.items() if amount]
    if notes := counts.private_notes:
        parts.append(f"{counted(notes, 'note')} for no public source")
    return f", without {' and '.join(parts)}" if parts else ""


def _announce(private_threads: int, url: str, is_copy: bool, own_link: str) -> None:
    warn(f"Serving on {url} (Ctrl-C stops it)")
    if own_link:
        warn(f"Open it at once, for yourself alone: {own_link}")
        warn("Without that key, the first visit waits for a copy that is cleaned of secrets.")
    if is_copy:
        without = f", without {counted(private_threads, 'private thread')}" * (private_threads > 0)
        warn(f"Visitors need not sign in, so they see a cleaned copy{without}.")


def _published(folder: Path) -> Path:
    database = folder / DATABASE
    if not database.is_file():
        advice = "name a folder that `knownfix publish` wrote, or a database with --db"
        raise InputError(f"There is no {database}: {advice}.")
    return database
