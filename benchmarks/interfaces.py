"""Time each thing that users wait for, on a copy of a database, and print the table.

    python benchmarks/interfaces.py index/knownfix.db
    python benchmarks/interfaces.py index/knownfix.db --only lookups pages

The pastes are opening posts of the database that have an error. Each row gives the first run,
and the median of the rest. The forum of `--from` and `sync` is a mock on loopback with no delay,
so those rows hold only our own work and the pauses that keep us polite.
"""

import argparse
import asyncio
import json
import os
import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import chdir, closing
from functools import partial
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import commands
import httpx
from mcp import Client, StdioServerParameters

from knownfix import KnowledgeBase
from knownfix.extract.quotation import as_text
from knownfix.markup.blocks import blocks_of
from knownfix.store.connection import readable
from knownfix.store.threads import load_thread

sys.path.append(str(Path(__file__).resolve().parent.parent / "tests"))
from support.discourse_site import Forum

_DB = Path("index/knownfix.db")  # where every command looks, in the scratch folder
_PASTES, _RUNS, _NEW_THREADS, _NOTES = 100, 5, 20, 5
_LOG = "".join(f"[{n}/400] Building CXX object src/unit_{n}.cpp.o\n" for n in range(400))
_PRINT_AND_FAIL = "import sys; sys.exit(sys.argv[1])"

knownfix = partial(commands.knownfix, quiet=True)


def lookups(pastes: list[str]) -> None:
    with KnowledgeBase(_DB) as known:
        _row("similar, warm", known.similar, pastes)
        _row("  a 400-line log", known.similar, [_LOG + paste for paste in pastes])
        _row("  with a filter", partial(known.similar, before="2023-01-01"), pastes)
        _row("  for others to read", partial(known.similar, public=True), pastes)
    few = pastes[:_RUNS]
    _row("similar, cold", partial(knownfix, "similar", "--"), few)
    _row("run", partial(knownfix, "run", "--", sys.executable, "-c", _PRINT_AND_FAIL), few)
    asyncio.run(_mcp(pastes))
    with _forum() as forum:
        errors = [f"ModuleNotFoundError: No module named 'part{n}'" for n in range(1, _RUNS + 1)]
        ask = partial(knownfix, "similar", "--from", forum.base, "--")
        _row("similar --from", ask, errors)
        _row("  asked again", ask, errors)


def reports(_: list[str]) -> None:
    _row("report", knownfix, ["report"] * 2)
    _row(
        "triage, of the busiest year",
        partial(knownfix, "triage", "--period"),
        [_busiest_year()] * 2,
    )


def pages(pastes: list[str]) -> None:
    errors = _column("SELECT id FROM signatures ORDER BY thread_count DESC LIMIT 10")
    threads = _column("SELECT id FROM threads ORDER BY post_count DESC LIMIT 10")
    with (
        commands.served("--uncleaned") as url,
        httpx.Client(base_url=url, timeout=None, trust_env=False) as client,
    ):

        def get(path: str) -> str:
            return client.get(path).raise_for_status().text

        def post(path: str, body: str, text: str) -> None:
            client.post(path, **{body: {"text": text}}).raise_for_status()

        _row("page /-/similar", partial(post, "/-/similar", "data"), pastes)
        _row("page /-/similar.json", partial(post, "/-/similar.json", "json"), pastes)
        _row("page /-/error, most reported", get, [f"/-/error/{one}" for one in errors])
        _row("page /-/thread, longest", get, [f"/-/thread/{one}" for one in threads])
        for path in "/", "/-/browse", "/-/reports":
            _row(f"page {path}", get, [path] * _RUNS)
        _row(
            "page /-/triage, of the busiest year",
            get,
            [f"/-/triage?period={_busiest_year()}"] * _RUNS,
        )
        _row("page /-/problem", get, re.findall(r"/-/problem/\d+", get("/-/reports"))[:_RUNS])
        for table in "threads", "errors", "fixes":
            _row(f"page of the table {table}", get, [f"/{_DB.stem}/{table}"] * _RUNS)


def changes(_: list[str]) -> None:
    with _forum() as forum:
        topics = Path("topics.jsonl")
        topics.write_text("".join(json.dumps(t) + "\n" for t in forum.topics.values()), "utf-8")
        add = partial(knownfix, "add", "--site", "https://forum.example.org")
        _row(f"add {_NEW_THREADS} threads", add, [topics])
        posts = _column("SELECT url FROM posts WHERE number = 2 LIMIT 3")
        _row("mark", partial(knownfix, "mark", "--fix"), posts)
        _write_notes()
        _row(f"sync {_NOTES} notes", knownfix, ["sync"])
        knownfix("add", forum.base)
        _row("sync, with nothing new", knownfix, ["sync"] * 2)


def publication(_: list[str]) -> None:
    _row("index", knownfix, ["index"])
    _row("publish", partial(knownfix, "publish"), ["site"])
    with commands.served("site") as url:
        _row("pull, then with nothing new", partial(knownfix, "pull"), [url] * 2)


GROUPS = {group.__name__: group for group in (lookups, reports, pages, changes, publication)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("database", type=Path)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    options = parser.parse_args()
    database = options.database.resolve()
    with TemporaryDirectory() as scratch, chdir(scratch):
        # The user's own library, cache and settings take no part.
        os.environ |= dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), scratch)
        for name in [name for name in os.environ if name.startswith("KNOWNFIX_")]:
            del os.environ[name]
        _DB.parent.mkdir()
        commands.knownfix("backup", _DB, "--db", database, quiet=True)
        pastes = _pastes()
        [count] = _column("SELECT count(*) FROM threads")
        print(f"| {count:,} threads | First, ms | Then, ms |\n|---|---|---|")
        for name in options.only:
            GROUPS[name](pastes)


def _row(name: str, work: Callable[[Any], object], inputs: Iterable[Any]) -> None:
    times = []
    for one in inputs:
        started = time.perf_counter()
        work(one)
        times.append(time.perf_counter() - started)
    _show(name, times)


def _show(name: str, times: list[float]) -> None:
    first, rest = (
        f"{1000 * statistics.median(part):,.0f}" if part else "" for part in (times[:1], times[1:])
    )
    print(f"| {name} | {first} | {rest} |", flush=True)


async def _mcp(pastes: list[str]) -> None:
    """The first call includes the server's start."""
    program, *arguments = commands.KNOWNFIX
    server = StdioServerParameters(command=program, args=[*arguments, "mcp"], env=dict(os.environ))
    moments = [time.perf_counter()]
    async with Client(server) as client:
        for paste in pastes:
            if (reply := await client.call_tool("find_fix", {"text": paste})).is_error:
                sys.exit(f"find_fix failed: {reply.content}")
            moments.append(time.perf_counter())
    _show("MCP find_fix", [end - start for start, end in pairwise(moments)])


def _pastes() -> list[str]:
    ids = _column("SELECT DISTINCT thread_id FROM errors WHERE post = 1 ORDER BY 1")
    if not ids:
        sys.exit("The database has no errors to paste.")
    chosen = random.Random(0).sample(ids, min(_PASTES, len(ids)))
    with closing(readable(_DB)) as conn:
        return [as_text(blocks_of(load_thread(conn, one).posts[0])) for one in chosen]


def _busiest_year() -> str:
    query = "SELECT substr(created_at, 1, 4) FROM threads GROUP BY 1 ORDER BY count(*) DESC"
    return str(_column(query)[0])


def _write_notes() -> None:
    folder = Path("corpus/notes")
    folder.mkdir(parents=True)
    query = "SELECT signature FROM signatures WHERE NOT generic ORDER BY thread_count DESC LIMIT ?"
    for number, error in enumerate(_column(query, _NOTES)):
        note = f"---\nerrors: {json.dumps(error)}\n---\nBuild it again.\n"
        (folder / f"{number}.md").write_text(note, "utf-8")


def _forum() -> Any:
    forum = Forum()
    del forum.pages["/robots.txt"]  # which forbids its search
    for _ in range(_NEW_THREADS):
        forum.open_topic(posts=3)
    return forum


def _column(query: str, *parameters: object) -> list[Any]:
    with closing(readable(_DB)) as conn:
        return [value for (value,) in conn.execute(query, parameters)]


if __name__ == "__main__":
    main()
