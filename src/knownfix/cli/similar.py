"""`knownfix similar`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from knownfix.answer import Answer
from knownfix.cli.answers import show_answer
from knownfix.cli.logs import STANDARD_INPUT, open_log
from knownfix.cli.options import DatabaseOption, JsonOption, reading_path
from knownfix.cli.terminal import NOTHING_FOUND, say_json
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.problems import InputError

# A pasted error can start with a dash.
CONTEXT_SETTINGS = {"ignore_unknown_options": True}


def similar(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT]", help="The error. Without it, standard input is read."),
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
    as_json: JsonOption = False,
    db: DatabaseOption = None,
) -> None:
    """Find the known fixes for an error or a whole log.

    make 2>&1 | knownfix similar
    """
    if sum(map(bool, (text, file, thread, batch))) > 1:
        raise InputError("Give only one of TEXT, --file, --thread and --batch.")
    options = {"limit": limit, "source": source, "fixed": fixed, "before": before, "after": after}
    with KnowledgeBase(reading_path(db)) as known:
        ask = partial(known.similar, **options)
        if batch:
            from knownfix.cli.batch import answer_batch

            answer_batch(batch, ask, partial(_show, as_json=as_json))
            return
        if thread:
            answer = known.similar_to_thread(thread, **options)
        elif text and text != ["-"]:
            answer = ask(" ".join(text))
        else:
            with open_log(file or STANDARD_INPUT) as chunks:
                answer = ask(chunks)
    _show(answer, None, as_json=as_json)
    if not answer.results:
        raise typer.Exit(NOTHING_FOUND)


def _show(answer: Answer, query_id: object, *, as_json: bool) -> None:
    if as_json:
        say_json({"id": query_id} | answer.to_json())
    else:
        show_answer(answer)
