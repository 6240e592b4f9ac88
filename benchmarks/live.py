"""Measure `--from` beside a whole database, which a mock on loopback serves as its site would.

    python benchmarks/live.py rocm.db answers-rocm.jsonl.xz
    python benchmarks/live.py slicer.db answers-slicer.jsonl.xz --timed 10

The database holds one repository or forum. A case has the `id` (address) of the thread that it is
from, which is left out, a `text`, `answerable`, and `patterns` that helpful advice matches.
Each case begins with an empty cache. The search was tuned on the even cases, so the odd ones are
the measure. `--timed` runs the command, with replies that take 200 ms.
"""

import argparse
import json
import lzma
import os
import re
import statistics
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

from commands import knownfix

from knownfix import KnowledgeBase
from knownfix.model.answer import Answer, Json
from knownfix.model.thread import Post, Thread
from knownfix.model.urls import thread_key
from knownfix.store.connection import readable
from knownfix.store.threads import load_thread, thread_ids

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support import github_site
from support.discourse_site import Forum
from support.github_site import TOKEN, GitHub
from support.graphql_answers import Connection

_REPLY_SECONDS = 0.2
_FIRST_SCREEN = 700


class _LargeGitHub(GitHub):
    """It finds a node by its id without a walk through all threads."""

    @cached_property
    def _by_id(self) -> dict[str, Json]:
        return {node["id"]: node for node in self._nodes()}

    def _node(self, id: str) -> Json | None:
        return self._by_id.get(id)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("db", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--anonymous", action="store_true", help="GitHub without a token")
    parser.add_argument("--search", action="store_true", help="a forum that allows /search")
    parser.add_argument("--live-only", action="store_true", help="leave the whole database out")
    parser.add_argument("--timed", type=int, default=0, metavar="N", help="time N lookups instead")
    args = parser.parse_args()
    with lzma.open(args.cases, "rt", encoding="utf-8") as lines:
        cases = [*map(json.loads, lines)]
    left_out = [case["id"] for case in cases]
    os.environ |= {"GH_TOKEN": "" if args.anonymous else TOKEN, "GITHUB_TOKEN": ""}
    with closing(readable(args.db)) as conn:
        threads = [load_thread(conn, thread_id) for thread_id in thread_ids(conn)]
    keys = set(map(thread_key, left_out))
    threads = [thread for thread in threads if thread.key not in keys]
    is_forum = threads[0].source.kind == "discourse"
    with _forum(threads, args.search) if is_forum else _repository(threads) as site:
        name = site.base if is_forum else f"github:{site.repository}"
        site.index.find(["once"])  # a real site has its index already
        if args.timed:
            _time(site, name, cases[: args.timed])
            return
        _show("live", cases, [*_live_answers(site, name, cases)])
    if args.live_only:
        return
    with tempfile.TemporaryDirectory() as folder:
        whole = Path(folder, "whole.db")
        knownfix("backup", whole, "--db", args.db)
        knownfix("remove", *left_out, "--db", whole)
        with KnowledgeBase(whole) as known:
            _show("whole", cases, [known.similar(case["text"]) for case in cases])


def _live_answers(site: Any, name: str, cases: list[Json]) -> Iterator[Answer]:
    counts = []
    for case in cases:
        with _empty_cache(site), patch("time.sleep"), KnowledgeBase(ask=name) as known:
            answer = known.similar(case["text"])
        counts.append(len(site.requests))
        if failure := answer.live[0].failure:
            print(f"{case['id']}: {failure}")
        yield answer
    print(f"requests: median {statistics.median(counts):.0f}, most {max(counts)}")


def _time(site: Any, name: str, cases: list[Json]) -> None:
    site.delay = _REPLY_SECONDS
    first, again = [], []
    for case in cases:
        with _empty_cache(site):
            first.append(knownfix("similar", "--from", name, "--", case["text"]).seconds)
            again.append(knownfix("similar", "--from", name, "--", case["text"]).seconds)
    for label, seconds in ("first", first), ("again", again):
        print(f"{label}: median {statistics.median(seconds):.1f} s, most {max(seconds):.1f} s")


@contextmanager
def _empty_cache(site: Any) -> Iterator[None]:
    site.requests.clear()
    with tempfile.TemporaryDirectory() as home:
        folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME"), home)
        with patch.dict(os.environ, folders):
            yield


def _show(label: str, cases: list[Json], answers: list[Answer]) -> None:
    for start, half in enumerate(("even", "odd")):
        _show_row(f"{label}, {half}", cases[start::2], answers[start::2])


def _show_row(label: str, cases: list[Json], answers: list[Answer]) -> None:
    rows = [
        (c, [_helps(c, one.text) for one in a.advice]) for c, a in zip(cases, answers, strict=True)
    ]
    answerable = [hits for case, hits in rows if case["answerable"]]
    shown = [any(hits) for _, hits in rows if hits]
    fixed = [hits[0] for (_, hits), a in zip(rows, answers, strict=True) if a.verdict == "fixed"]
    print(
        f"{label}: of {len(answerable)} answerable, helped@1 {sum(any(h[:1]) for h in answerable)},"
        f" helped@3 {sum(map(any, answerable))}; right when shown {sum(shown)} of {len(shown)};"
        f" right when called fixed {sum(fixed)} of {len(fixed)}"
    )


def _helps(case: Json, advice: str) -> bool:
    seen = " ".join(advice.split())[:_FIRST_SCREEN]
    return any(re.search(pattern, seen, re.IGNORECASE) for pattern in case["patterns"])


def _repository(threads: list[Thread]) -> Any:
    site = _LargeGitHub()
    github_site.REST_PAGE = 100  # as GitHub has it; the tests page sooner
    for thread in threads:
        kind = "Discussion" if "/discussions/" in thread.url else "Issue"
        opening, *replies = (_node(post, kind) for post in thread.posts)
        comments = {post.key: node for post, node in zip(thread.posts[1:], replies, strict=True)}
        for post in thread.posts[1:]:
            if post.reply_to in comments:
                comments[post.reply_to]["replies"].append(comments.pop(post.key))
        number = int(thread.url.rpartition("/")[2])
        site.threads[number] = opening | {
            "__typename": kind,
            "number": number,
            "title": thread.title,
            "state": "OPEN" if thread.state == "open" else "CLOSED",
            "updatedAt": thread.updated_at,
            "repository": site.facts,
            "comments": Connection(comments.values()),
            "timelineItems": Connection(),
        }
    return site


def _node(post: Post, kind: str) -> Json:
    return {
        "__typename": f"{kind}Comment",
        "id": post.url,
        "url": post.url,
        "body": post.body,
        "createdAt": post.created_at,
        "author": {"login": post.author},
        "authorAssociation": "MEMBER" if post.role == "staff" else "NONE",
        "isAnswer": post.accepted,
        "upvoteCount": post.likes,
        "replies": Connection(),
    }


def _forum(threads: list[Thread], allows_search: bool) -> Any:
    site = Forum()
    if allows_search:
        del site.pages["/robots.txt"]
    for thread in threads:
        *_, slug, number = thread.url.split("/")
        posts = [
            {
                "id": int(number) * 100_000 + post.number,
                "post_number": post.number,
                "post_type": 1,
                "username": post.author,
                "staff": post.role == "staff",
                "created_at": post.created_at,
                "accepted_answer": post.accepted,
                "cooked": post.body.replace(thread.source.url, site.base),
            }
            for post in thread.posts
        ]
        site.topics[int(number)] = {
            "id": int(number),
            "slug": slug,
            "title": thread.title,
            "category_id": 1,
            "post_stream": {"posts": posts},
        }
    return site


if __name__ == "__main__":
    main()
