"""`knownfix publish`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import reading
from knownfix.cli.options import DatabaseOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say
from knownfix.model.wording import counted
from knownfix.publishing.folder import publish_to
from knownfix.store.public_copy import PublishCounts


def publish(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="A new folder, or an earlier publication.")
    ],
    db: DatabaseOption = None,
) -> None:
    """Write a folder to host: a cleaned copy of the database, its metadata and a Dockerfile.

    knownfix publish site/
    """
    with reading(db) as conn, progress_shown() as progress:
        counts = publish_to(folder.expanduser(), conn, progress)
    say(f"Published {counted(counts.threads, 'thread')} to {folder}{_left_out(counts)}.")
    say(f"Look it over with: knownfix serve {shlex.quote(str(folder))}")


def _left_out(counts: PublishCounts) -> str:
    amounts = {"private thread": counts.private_threads, "hidden post": counts.hidden_posts}
    parts = [counted(amount, noun) for noun, amount in amounts.items() if amount]
    return f", without {' and '.join(parts)}" if parts else ""
