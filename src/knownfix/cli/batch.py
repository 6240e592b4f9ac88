"""Answering a file of queries, one JSON object a line."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import typer

from knownfix.answer import Answer
from knownfix.cli.logs import open_log
from knownfix.cli.terminal import TROUBLE, warn
from knownfix.problems import InputError


def answer_batch(
    file: Path, ask: Callable[..., Answer], show: Callable[[Answer, object], None]
) -> None:
    """Answer every query that can be read. The others are named, and the exit code says so."""
    failed = False
    with open_log(file) as chunks:
        for number, line in enumerate(_lines(chunks), 1):
            try:
                if line.strip():
                    query_id, text, dates = _read_query(line)
                    show(ask(text, **dates), query_id)
            except InputError as problem:
                warn(f"{file}:{number}: {problem}")
                failed = True
    if failed:
        raise typer.Exit(TROUBLE)


def _read_query(line: str) -> tuple[object, str, dict[str, str]]:
    try:
        query = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError("This line is not JSON.") from None
    if not isinstance(query, dict) or not isinstance(query.get("text"), str):
        raise InputError('A query is an object with a "text", such as {"id": 1, "text": "..."}.')
    dates = {name: str(query[name]) for name in ("before", "after") if query.get(name)}
    return query.get("id"), query["text"], dates


def _lines(chunks: Iterable[str]) -> Iterator[str]:
    unfinished: list[str] = []
    for chunk in chunks:
        *ends, rest = chunk.split("\n")
        for end in ends:
            yield "".join([*unfinished, end])
            unfinished.clear()
        unfinished.append(rest)
    yield "".join(unfinished)
