"""`knownfix similar`."""

from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.lookup import Format, look_up
from knownfix.cli.options import DatabasesOption, FullOption, HaveOption, JsonOption, UrlOption
from knownfix.knowledge_base import DEFAULT_LIMIT


def similar(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="The error. Without it, standard input is read."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option("--file", "-f", metavar="FILE", help="Read a log from this file.")
    ] = None,
    thread: Annotated[
        str | None, typer.Option(metavar="URL", help="Find threads like this stored one.")
    ] = None,
    batch: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help='Answer each line of a file: {"id": ..., "text": ...}.'),
    ] = None,
    limit: Annotated[
        int, typer.Option("--limit", "-n", metavar="N", help="Show at most this many threads.")
    ] = DEFAULT_LIMIT,
    source: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this forum, repository or list.")
    ] = None,
    fixed: Annotated[bool, typer.Option("--fixed", help="Only threads with a fix.")] = False,
    before: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only threads opened before this.")
    ] = None,
    after: Annotated[
        str | None, typer.Option(metavar="DATE", help="Only threads opened on or after this.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="How to print.", show_default="text"),
    ] = None,
    as_json: JsonOption = False,
    full: FullOption = False,
    have: HaveOption = None,
    url: UrlOption = None,
    db: DatabasesOption = None,
) -> None:
    """Find the known fixes for an error or a whole log.

    make 2>&1 | knownfix similar
    """
    look_up(
        text=text, file=file, thread=thread, batch=batch, limit=limit, source=source, fixed=fixed,
        before=before, after=after, form=form, as_json=as_json, full=full, have=have, url=url,
        db=db,
    )  # fmt: skip
