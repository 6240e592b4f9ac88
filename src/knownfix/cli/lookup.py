"""What `knownfix similar` does. A plain lookup comes straight here, and never imports Typer."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal

from knownfix.cli.answers import not_indexed, show_answer
from knownfix.cli.asking import opened, searched_paths
from knownfix.cli.databases import reading
from knownfix.cli.formats import chosen_format
from knownfix.cli.logs import STANDARD_INPUT, open_log
from knownfix.cli.terminal import NOTHING_FOUND, say, say_json, styled, warn
from knownfix.exceptions import InputError
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.model import wording
from knownfix.model.answer import Answer
from knownfix.store.pending import count_pending

Format = Literal["text", "json", "markdown", "reply"]


def look_up(
    *,
    text: list[str] | None = None,
    file: Path | None = None,
    thread: str | None = None,
    batch: Path | None = None,
    limit: int = DEFAULT_LIMIT,
    source: str | None = None,
    fixed: bool = False,
    before: str | None = None,
    after: str | None = None,
    form: Format | None = None,
    as_json: bool = False,
    full: bool = False,
    have: list[str] | None = None,
    url: str | None = None,
    db: list[Path] | None = None,
) -> None:
    if sum(map(bool, (text, file, thread, batch))) > 1:
        raise InputError("Give only one of TEXT, --file, --thread and --batch.")
    form = chosen_format(form, as_json)
    if url and thread:
        raise InputError("--thread reads a database, so it cannot be used with --url.")
    in_full = full or bool(batch) or limit > DEFAULT_LIMIT
    show = partial(_show, form=form, in_full=in_full, is_remote=bool(url))
    options: dict[str, Any] = {
        "limit": limit, "source": source, "fixed": fixed, "before": before, "after": after,
        "have": have, "public": form in ("markdown", "reply"),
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
    if form == "reply":
        from knownfix.maintain.replies import sure_advice

        if not sure_advice(answer):
            sys.exit(NOTHING_FOUND)
    # A search by words has found something if it lists a thread, and Markdown then lists none.
    is_listing = answer.results and not answer.errors and form != "markdown"
    if answer.verdict == "unknown" and not is_listing:
        _note_unindexed(paths)
        sys.exit(NOTHING_FOUND)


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
            if pending := count_pending(conn):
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
        from knownfix.maintain.replies import draft_reply

        if reply := draft_reply(answer):
            say(reply)
    elif form == "markdown":
        from knownfix.cli.markdown import show_markdown

        show_markdown(answer)
        if answer.verdict == "unknown":
            warn(wording.headline(answer))
    else:
        if query_id is not None:
            say(styled(f"\n── {query_id} ──", "dim"))
        show_answer(answer, in_full=in_full)
