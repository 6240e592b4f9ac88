"""`knownfix publish`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import reading, reading_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say, warn
from knownfix.http.urls import site_address
from knownfix.ingest.decisions import catch_up
from knownfix.model.wording import counted
from knownfix.share.publish import contents_of, publish_to
from knownfix.store.public_copy import PublishCounts


def publish(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new folder, or an earlier publication.")
    ],
    url: Annotated[
        str,
        typer.Option(
            metavar="SITE", help="The live site's address, to compare with if DIR is new."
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
    if home != named:
        say(f"It is for members, so {folder} holds none of it, and its metadata is in {home}.")
    say(f"Look it over with: knownfix serve {shlex.quote(str(folder))}")


def _left_out(counts: PublishCounts) -> str:
    amounts = {"private thread": counts.private_threads, "hidden post": counts.hidden_posts}
    parts = [counted(amount, noun) for noun, amount in amounts.items() if amount]
    if notes := counts.private_notes:
        parts.append(f"{counted(notes, 'note')} for no public source")
    return f", without {' and '.join(parts)}" if parts else ""
