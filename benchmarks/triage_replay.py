"""Replay a year of a community: which new threads would have got a draft reply, and which one?

python benchmarks/triage_replay.py index/knownfix.db 2024 --labels labels.json > drafts.jsonl

Each thread is looked up in a second database that holds only what had been written when it was
opened. Each draft is printed with the question and with what the thread really came to, to be
judged. The labels are a JSON object: {"THREAD URL -> FIX URL": true if the draft is right}.
Notes have no date and all take part, so write them from earlier years only.
"""

import argparse
import json
import sys
from bisect import bisect
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from knownfix import Answer, KnowledgeBase
from knownfix.ingest.derive import refresh
from knownfix.maintain.replies import draft_reply, sure_advice
from knownfix.model.note import Note
from knownfix.model.thread import Thread
from knownfix.store.connection import readable, writable
from knownfix.store.notes import load_notes, save_note
from knownfix.store.save import save_all
from knownfix.store.threads import load_thread, thread_ids


def as_of(thread: Thread, time: str) -> Thread:
    """The thread as it stood then.

    Sources do not say when a thread was closed, labelled or marked as answered, so all that
    counts only from its last post or link on.
    """
    posts = tuple(post for post in thread.posts if post.created_at <= time)
    links = tuple(link for link in thread.links if link.created_at <= time)
    last = max(event.created_at for event in (*posts, *links))
    if (posts, links) == (thread.posts, thread.links) and posts[1:] + links:
        return replace(thread, updated_at=last)
    unjudged = tuple(replace(post, accepted=False, likes=0) for post in posts)
    return replace(
        thread, posts=unjudged, links=links, updated_at=last, state="open", tags=(), milestone=""
    )


def replay(
    threads: Sequence[Thread], asked: Sequence[Thread], notes: Sequence[Note]
) -> Iterator[tuple[Thread, Answer]]:
    """The answer to each asked thread, oldest first, at the moment when it was opened."""
    # A thread needs storing again only when one of these times has passed.
    events = sorted(
        (max(event.created_at, thread.created_at), place)
        for place, thread in enumerate(threads)
        for event in (*thread.posts, *thread.links)
    )
    done = 0
    with TemporaryDirectory() as folder:
        path = Path(folder) / "past.db"
        with KnowledgeBase(path, create=True) as known, writable(path) as db:
            with db.atomic():
                for note in notes:
                    save_note(db.conn, note, None)
            for question in asked:
                now = question.created_at
                since, done = done, bisect(events, (now, len(threads)))
                changed = sorted({place for _, place in events[since:done]})
                with db.atomic():
                    save_all(db, [as_of(threads[at], now) for at in changed], current=True)
                refresh(db)
                yield question, known.similar_to_thread(question.url, public=True)


def load(path: Path, year: str) -> tuple[list[Thread], list[Thread], list[Note]]:
    """The dated threads, those of the year that a member opened, and the notes."""
    with closing(readable(path)) as conn:
        threads = [load_thread(conn, thread_id) for thread_id in thread_ids(conn)]
        asked = [
            thread
            for thread in threads
            if thread.created_at.startswith(year) and thread.posts[0].role == "member"
        ]
        return [thread for thread in threads if thread.created_at], asked, load_notes(conn)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path, help="a database of one community")
    parser.add_argument("year")
    parser.add_argument("--labels", type=Path, help="which drafts are right")
    arguments = parser.parse_args()
    labels = json.loads(arguments.labels.read_bytes()) if arguments.labels else {}
    threads, asked, notes = load(arguments.db, arguments.year)
    judged = []
    for thread, answer in replay(threads, asked, notes):
        if advice := sure_advice(answer):
            name = f"{thread.url} -> {advice.url}"
            judged.append(labels.get(name))
            posts = [post.body for post in thread.posts]
            links = [link.title for link in thread.links]
            shown = {"title": thread.title, "posts": posts, "links": links}
            print(json.dumps({"name": name, "draft": draft_reply(answer), **shown}), flush=True)
    print(
        f"{len(asked)} threads were opened, and {len(judged)} got a draft:",
        f"{judged.count(True)} right, {judged.count(False)} wrong, {judged.count(None)} unlabelled",
        file=sys.stderr,
    )


if __name__ == "__main__":
    main()
