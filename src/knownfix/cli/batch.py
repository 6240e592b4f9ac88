"""Answering a file of queries: JSON objects, one a line or in an array."""

from collections.abc import Callable
from pathlib import Path

import typer

from knownfix.cli.logs import open_log
from knownfix.cli.terminal import TROUBLE, warn
from knownfix.exceptions import InputError
from knownfix.model.answer import Answer
from knownfix.sources.json_records import Broken, Value, values_in


def answer_batch(
    file: Path, ask: Callable[..., Answer], show: Callable[[Answer, object], None]
) -> None:
    """Answer every query that can be read. The others are named, and the exit code says so."""
    ask("")  # so that a wrong option is refused once, and not for each query
    failed = False
    with open_log(file) as log:
        for value in values_in(log):
            try:
                query_id, text, dates = _read_query(value)
                show(ask(text, **dates), query_id)
            except InputError as problem:
                warn(f"{log.name}:{value.line}: {problem}")
                failed = True
    if failed:
        raise typer.Exit(TROUBLE)


def _read_query(value: Value | Broken) -> tuple[object, str, dict[str, str]]:
    if isinstance(value, Broken):
        raise InputError(value.reason)
    query = value.content
    if not isinstance(query, dict) or not isinstance(query.get("text"), str):
        raise InputError('A query is an object with a "text", such as {"id": 1, "text": "..."}.')
    dates = {name: str(query[name]) for name in ("before", "after") if query.get(name)}
    return query.get("id"), query["text"], dates
