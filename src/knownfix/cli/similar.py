"""`knownfix similar`."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from knownfix.cli.answers import not_indexed, show_answer
from knownfix.cli.logs import STANDARD_INPUT, open_log
from knownfix.cli.options import DatabaseOption, JsonOption, reading, reading_path
from knownfix.cli.terminal import NOTHING_FOUND, say, say_json, styled, warn
from knownfix.exceptions import InputError
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.model.answer import Answer
from knownfix.store.counts import count_rows

if TYPE_CHECKING:
    from knownfix.search.remote import RemoteSite

Format = Literal["text", "json", "markdown"]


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
        str | None, typer.Option(metavar="DATE", help="Only threads opened from this on.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", case_sensitive=False, help="How to print.", show_default="text"),
    ] = None,
    as_json: JsonOption = False,
    url: Annotated[
        str | None,
        typer.Option(metavar="SITE", help="Ask this site instead. Only the errors are sent."),
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Find the known fixes for an error or a whole log.

    make 2>&1 | knownfix similar
    """
    if sum(map(bool, (text, file, thread, batch))) > 1:
        raise InputError("Give only one of TEXT, --file, --thread and --batch.")
    if as_json and form not in (None, "json"):
        raise InputError(f"Give only one of --json and --format {form}.")
    if url and thread:
        raise InputError("--thread reads a database, so it cannot be used with --url.")
    show = partial(_show, form="json" if as_json else form or "text", is_remote=bool(url))
    options: dict[str, Any] = {
        "limit": limit, "source": source, "fixed": fixed, "before": before, "after": after,
    }  # fmt: skip
    path = reading_path(db) if url is None else None
    with KnowledgeBase(path) if path else _site(url or "") as known:
        ask = partial(known.similar, **options)
        if batch:
            from knownfix.cli.batch import answer_batch

            answer_batch(batch, ask, show)
            return
        if thread and isinstance(known, KnowledgeBase):
            answer = known.similar_to_thread(thread, **options)
        else:
            answer = _ask_about(text, file, ask)
    show(answer, None)
    if not answer.results:
        if path:
            _note_unindexed(path)
        raise typer.Exit(NOTHING_FOUND)


def _site(url: str) -> "RemoteSite":
    from knownfix.search.remote import RemoteSite

    return RemoteSite(url)


def _ask_about(text: list[str] | None, file: Path | None, ask: Callable[..., Answer]) -> Answer:
    if text and text != ["-"]:
        words = " ".join(text)
        if os.path.isfile(words):  # noqa: PTH113 (a `Path` fails on a long paste)
            warn(f"Searching for these words. To read the file, give --file {words}")
        return ask(words)
    with open_log(file or STANDARD_INPUT) as log:
        answer = ask(log)
    if not answer.errors:
        log.refuse_if_binary()
    return answer


def _note_unindexed(path: Path) -> None:
    """After an `add` that was cut short, finding nothing may mean only that."""
    with reading(path) as conn:
        if pending := count_rows(conn, "pending"):
            warn(not_indexed(pending))


def _show(answer: Answer, query_id: object, *, form: Format, is_remote: bool) -> None:
    is_unasked = is_remote and not answer.errors
    if is_unasked:
        warn("No error line found, so nothing was sent. To search by words, use the site's page.")
    if form == "json":
        say_json({"id": query_id} | answer.to_json())
    elif is_unasked:
        return
    elif form == "markdown":
        from knownfix.cli.markdown import show_markdown

        show_markdown(answer)
    else:
        if query_id is not None:
            say(styled(f"\n── {query_id} ──", "dim"))
        show_answer(answer)
