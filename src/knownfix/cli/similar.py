"""`knownfix similar`."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from knownfix.cli.answers import not_indexed, show_answer
from knownfix.cli.asking import (
    DatabasesOption,
    FullOption,
    HaveOption,
    UrlOption,
    opened,
    searched_paths,
)
from knownfix.cli.logs import STANDARD_INPUT, open_log
from knownfix.cli.options import JsonOption, reading
from knownfix.cli.terminal import NOTHING_FOUND, say, say_json, styled, warn
from knownfix.exceptions import InputError
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.model import wording
from knownfix.model.answer import Answer
from knownfix.store.counts import count_rows
from knownfix.triage.reply import draft_reply, sure_result

Format = Literal["text", "json", "markdown", "reply"]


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
    full: FullOption = False,
    have: HaveOption = None,
    url: UrlOption = None,
    db: DatabasesOption = None,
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
    form = "json" if as_json else form or "text"
    in_full = full or bool(batch) or limit > DEFAULT_LIMIT
    show = partial(_show, form=form, in_full=in_full, is_remote=bool(url))
    options: dict[str, Any] = {
        "limit": limit, "source": source, "fixed": fixed, "before": before, "after": after,
        "have": have,
    }  # fmt: skip
    paths = searched_paths(db, url)
    with opened(paths, url) as known:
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
    if form == "reply" and not sure_result(answer):
        raise typer.Exit(NOTHING_FOUND)
    # A search by words has found something if it lists a thread, and Markdown then lists none.
    is_listing = answer.results and not answer.errors and form != "markdown"
    if answer.verdict == "unknown" and not is_listing:
        _note_unindexed(paths)
        raise typer.Exit(NOTHING_FOUND)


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


def _note_unindexed(paths: Sequence[Path]) -> None:
    """After an `add` that was cut short, finding nothing may mean only that."""
    for path in paths:
        with reading(path) as conn:
            if pending := count_rows(conn, "pending"):
                warn(not_indexed(pending))


def _show(
    answer: Answer, query_id: object, *, form: Format, in_full: bool, is_remote: bool
) -> None:
    is_unasked = is_remote and not answer.errors
    if is_unasked:
        warn("No error line found, so nothing was sent. To search by words, use the site's page.")
    if form == "json":
        say_json({"id": query_id} | answer.to_json())
    elif is_unasked:
        return
    elif form == "reply":
        if reply := draft_reply(answer):
            say(reply)
    elif form == "markdown":
        from knownfix.cli.markdown import show_markdown

        show_markdown(answer)
        if not answer.offered:
            warn(wording.verdict(answer))
    else:
        if query_id is not None:
            say(styled(f"\n── {query_id} ──", "dim"))
        show_answer(answer, in_full=in_full)
