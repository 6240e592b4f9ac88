"""The commands that search: `similar` and `mcp`."""

import os
import shlex
import sys
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from knownfix.cli.answers import not_indexed, show_answer
from knownfix.cli.live import FromOption, first_steps, has_failed, named_sources, show_searches
from knownfix.cli.logs import open_log
from knownfix.cli.options import (
    DatabasesOption,
    FullOption,
    HaveOption,
    JsonOption,
    UrlOption,
    chosen_format,
    opened,
    reading,
    searched_paths,
)
from knownfix.cli.terminal import NOTHING_FOUND, TROUBLE, say, say_json, styled, warn
from knownfix.exceptions import InputError
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.model import wording
from knownfix.model.answer import Answer
from knownfix.sources import STANDARD_INPUT
from knownfix.store.pending import count_pending

Format = Literal["text", "json", "markdown", "reply"]

_LONGEST_REPEATED = 200
_LAST_CHUNKS = 4  # of a log, where its traceback is
# The parameters of an everyday lookup, and how each is made from what Typer has parsed.
_PLAIN_TYPES: dict[str, Callable[[Any], object]] = {
    "text": list, "file": Path, "limit": int, "as_json": bool, "full": bool, "sources": list,
    "db": lambda names: list(map(Path, names)),
}  # fmt: skip


def similar(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="TEXT", help="The error. Without it, standard input is read."),
    ] = None,
    sources: FromOption = None,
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

    make 2>&1 | knownfix similar --from cython
    """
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
    instead = "--url" if url else "--thread" if thread else "--batch" if batch else ""
    sources = named_sources(sources, instead=instead)
    if not (paths or sources or instead):
        raise InputError(_first_steps(text, file))
    with opened(paths, url, sources) as known:
        ask = partial(known.similar, **options)
        if batch:
            _answer_batch(batch, ask, show)
            return
        if thread and isinstance(known, KnowledgeBase):
            answer = known.similar_to_thread(thread, **options)
        else:
            answer = _ask_about(text, file, ask)
    show(answer, None)
    if has_failed(answer) and not answer.results:
        sys.exit(TROUBLE)
    if form == "reply":
        from knownfix.maintain.replies import sure_advice

        if not sure_advice(answer):
            sys.exit(NOTHING_FOUND)
    # A search by words has found something if it lists a thread, and Markdown then lists none.
    is_listing = answer.results and not answer.errors and form != "markdown"
    if answer.verdict == "unknown" and not is_listing:
        _warn_of_unindexed(paths)
        sys.exit(NOTHING_FOUND)


class SimilarCommand(TyperCommand):
    """Typer imports pydantic to convert any value, which an everyday lookup should not wait for."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given, _, _ = self.make_parser(ctx).parse_args(list(args))
        try:
            ctx.params = {
                name: _PLAIN_TYPES[name](value)
                for name, value in given.items()
                if value is not None
            }
        except (KeyError, ValueError):  # another option, or a value for Typer to refuse
            return super().parse_args(ctx, args)
        return []


SETTINGS = {"similar": {"cls": SimilarCommand}}


def mcp(sources: FromOption = None, url: UrlOption = None, db: DatabasesOption = None) -> None:
    """Let a coding agent look up errors: an MCP server on standard input and output.

    knownfix mcp --db index/knownfix.db
    """
    if not find_spec("mcp"):
        raise InputError("This needs the MCP SDK: run `pip install '.[mcp]'` in knownfix's clone.")
    from knownfix.mcp import make_server

    sources = named_sources(sources, instead="--url" if url else "")
    # If it cannot be used, say so now. It is opened again for each call, to see each new pull.
    # An agent at work on one project is not given the private threads of another.
    paths = partial(searched_paths, db, url, of_any_project=False)
    with opened(paths(), url, sources):
        pass
    make_server(lambda: opened(paths(), url, sources)).run()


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


def _first_steps(text: list[str] | None, file: Path | None) -> str:
    if text and text != ["-"]:
        words = " ".join(text)
        is_short = len(words) < _LONGEST_REPEATED and words.isprintable()
        return first_steps(words, f"knownfix similar {{}} {shlex.quote(words) * is_short}".strip())
    if not file and sys.stdin.isatty():  # nobody should paste a log in vain
        return first_steps("", "knownfix similar {}")
    with open_log(file or STANDARD_INPUT) as log:
        ending = "".join(deque(log, _LAST_CHUNKS))
    if file:
        return first_steps(ending, f"knownfix similar {{}} --file {shlex.quote(str(file))}")
    return first_steps(ending, "COMMAND 2>&1 | knownfix similar {}")


def _warn_of_unindexed(paths: Sequence[Path]) -> None:
    """Say so if an `add` was cut short, since that may be why nothing was found."""
    for path in paths:
        with reading(path) as conn:
            if pending := count_pending(conn):
                warn(not_indexed(pending))


def _show(
    answer: Answer, query_id: object, *, form: Format, in_full: bool, is_remote: bool
) -> None:
    nothing_sent = is_remote and not answer.errors
    if nothing_sent:
        warn("No error line found, so nothing was sent. To search by words, use the site's page.")
    rows_taken = show_searches(answer)
    if form == "json":
        say_json({"id": query_id} | answer.to_json())
    elif nothing_sent or (has_failed(answer) and not answer.searched):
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
        show_answer(answer, in_full=in_full, rows_taken=rows_taken)


def _answer_batch(
    file: Path, ask: Callable[..., Answer], show: Callable[[Answer, object], None]
) -> None:
    """Answer every query that can be read. The others are named, and the exit code says so."""
    from knownfix.sources.json_records import Broken, values_in  # it imports every JSON reader

    ask("")  # so that a wrong option is refused once, and not for each query
    failed = False
    with open_log(file) as log:
        for value in values_in(log):
            try:
                if isinstance(value, Broken):
                    raise InputError(value.reason)
                query_id, text, dates = _read_query(value.content)
                show(ask(text, **dates), query_id)
            except InputError as problem:
                warn(f"{log.name}:{value.line}: {problem}")
                failed = True
    if failed:
        raise typer.Exit(TROUBLE)


def _read_query(query: object) -> tuple[object, str, dict[str, str]]:
    if not isinstance(query, dict) or not isinstance(query.get("text"), str):
        raise InputError('A query is an object with a "text", such as {"id": 1, "text": "..."}.')
    dates = {name: str(query[name]) for name in ("before", "after") if query.get(name)}
    return query.get("id"), query["text"], dates
