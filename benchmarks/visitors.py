"""Hold many visitors at once on the paste page, and report errors and latencies.

    python benchmarks/visitors.py index/knownfix.db

It starts its own server on loopback. Each visitor pastes an error from the database, waits for
the page and pastes the next, with no pause. One paste in ten is buried in a long log.
"""

import argparse
import asyncio
import random
import sqlite3
import statistics
import sys
import time
from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

import httpx
from commands import served

LOG_LINES = 2000
LOG_SHARE = 0.1


@dataclass
class Tally:
    seconds: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    failures: Counter[str] = field(default_factory=Counter)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("database", type=Path)
    parser.add_argument("--visitors", type=int, default=20)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    with served("--db", options.database) as url:
        lines = error_lines(options.database)
        tally = asyncio.run(crowd(url, lines, options.visitors, options.seconds))
    report(tally, options.seconds)
    sys.exit(1 if tally.failures else 0)


def error_lines(database: Path) -> list[str]:
    with closing(sqlite3.connect(database)) as conn:
        lines = [line for (line,) in conn.execute("SELECT line FROM errors ORDER BY id")]
    return lines or sys.exit(f"{database} has no errors to paste.")


async def crowd(url: str, lines: list[str], visitors: int, seconds: float) -> Tally:
    tally, end = Tally(), time.monotonic() + seconds
    await asyncio.gather(*(visit(url, lines, seed, end, tally) for seed in range(visitors)))
    return tally


async def visit(url: str, lines: list[str], seed: int, end: float, tally: Tally) -> None:
    chance = random.Random(seed)
    noise = "".join(f"[{n}/{LOG_LINES}] Building src/part_{n}.o\n" for n in range(LOG_LINES))
    async with httpx.AsyncClient(base_url=url, timeout=30, trust_env=False) as client:
        while (started := time.monotonic()) < end:
            kind, before = ("log", noise) if chance.random() < LOG_SHARE else ("paste", "")
            try:
                page = await client.post("-/similar", data={"text": before + chance.choice(lines)})
            except httpx.HTTPError as error:
                tally.failures[type(error).__name__] += 1
                continue
            if page.is_success:
                tally.seconds[kind].append(time.monotonic() - started)
            else:
                tally.failures[f"HTTP {page.status_code}"] += 1


def report(tally: Tally, seconds: float) -> None:
    pages = sum(map(len, tally.seconds.values()))
    print(f"{pages:,} pages, {pages / seconds:.0f} a second, {tally.failures.total()} errors")
    for failure, count in tally.failures.most_common():
        print(f"  {failure}: {count}")
    for kind, times in sorted(tally.seconds.items(), reverse=True):
        median, high = statistics.median(times), sorted(times)[len(times) * 95 // 100]
        print(f"{kind}: median {median:.2f} s, 95% in {high:.2f} s, slowest {max(times):.2f} s")


if __name__ == "__main__":
    main()
