"""The public copy of a database.

It starts empty and is given only cleaned threads and notes. Its errors, fixes and indexes are
then derived from those, so nothing that was left out can linger in them or in a free page.
"""

import sqlite3
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache, partial
from hashlib import sha256
from itertools import islice
from pathlib import Path

from knownfix.ingest.derive import refresh
from knownfix.ingest.workers import jobs_of, run_locally
from knownfix.markup.blocks import blocks_of
from knownfix.model.note import Note
from knownfix.model.progress import Progress
from knownfix.model.thread import Block, Link, Post, Source, Thread
from knownfix.model.urls import thread_key
from knownfix.privacy import Privacy, cleaned, cleaned_url
from knownfix.redaction.quotations import quoted_threads, rewritten, without_quotations
from knownfix.store import public_copy
from knownfix.store.connection import writable
from knownfix.store.hidden import purge_search_tables
from knownfix.store.notes import load_notes, save_note
from knownfix.store.public_copy import PublishCounts
from knownfix.store.queries.reports import count_sources
from knownfix.store.rows import unused_ids
from knownfix.store.save import PlacedThread, write_threads
from knownfix.store.threads import load_post_ids, load_thread, source_urls

_MESSAGE_ID = "mid:"
_JOBS_AT_ONCE = 16


def write_public_copy(conn: sqlite3.Connection, path: Path, progress: Progress) -> PublishCounts:
    """Write a compact file with no journal beside it. `conn` must hold one state throughout."""
    privacy = Privacy(conn)
    thread_ids, notes = public_copy.public_thread_ids(conn), _public_notes(conn)
    draft = path.with_name(f"{path.name}.draft")
    with writable(draft) as db:
        with db.atomic():
            public_copy.carry_tables(conn, db.conn, partial(_cleaned_value, privacy))
            for note in notes:
                save_note(db.conn, privacy.public(note), None)
            with closing(_public_threads(conn, privacy, thread_ids)) as jobs:
                done = 0
                for threads in jobs:
                    write_threads(db.conn, threads)
                    done += len(threads)
                    progress("Cleaning threads", done, len(thread_ids))
            unused_ids(db.conn, "posts", 0)  # so that a pulled copy never gives out these ids again
        refresh(db, progress)
        with db.atomic():
            public_copy.prune_carried(db.conn)
            purge_search_tables(db.conn)
        public_copy.write_compact(db.conn, str(path.absolute()))
    draft.unlink()
    return public_copy.count_published(conn, len(notes))


def _public_notes(conn: sqlite3.Connection) -> list[Note]:
    """A source that is not here may be a private one that was never fetched."""
    urls, names = source_urls(conn), [source.name for source in count_sources(conn, public=True)]
    return [
        note
        for note in load_notes(conn)
        if not note.source or any(note.is_for(name, urls[name]) for name in names)
    ]


def _public_threads(
    conn: sqlite3.Connection, privacy: Privacy, thread_ids: Sequence[int]
) -> Generator[list[PlacedThread], None, None]:
    """Workers only clean them. They are read here, from the one state that `conn` holds."""

    def placed(id_: int) -> PlacedThread:
        """Under its old ids, so that addresses outlast a publication."""
        return PlacedThread(_without_private(conn, privacy, id_), id_, load_post_ids(conn, id_))

    jobs = ([*map(placed, ids)] for ids in jobs_of(thread_ids))
    waiting = [*islice(jobs, _JOBS_AT_ONCE)]
    while running := waiting:
        waiting = []
        with closing(run_locally(_cleaned_threads, running)) as outcomes:
            for threads in outcomes:
                yield threads
                waiting += islice(jobs, 1)  # while the workers are busy


def _without_private(conn: sqlite3.Connection, privacy: Privacy, thread_id: int) -> Thread:
    """A thread without its links to private threads, or its quotations of them."""
    thread = load_thread(conn, thread_id)
    # Links go first: cutting a quotation writes its post anew, and parts them from their words.
    unlinked = partial(privacy.unlinked, page=thread.url)
    posts = [replace(post, body=unlinked(post.body)) for post in thread.posts]
    quoted = filter(None, map(privacy.thread_at, sorted(quoted_threads(thread))))
    private = [post for one in quoted if one.private for post in load_thread(conn, one.id).posts]
    links = (
        replace(link, title=unlinked(link.title), body=unlinked(link.body))
        for link in thread.links
        if not privacy.is_private_url(link.url)
    )
    posts = without_quotations(posts, [], private)
    source = replace(thread.source, name=privacy.source_name(thread.source.name))
    return replace(thread, source=source, posts=tuple(posts), links=tuple(links))


def _cleaned_threads(threads: Sequence[PlacedThread]) -> list[PlacedThread]:
    return [
        PlacedThread(_cleaned_thread(thread), id_, {_public_key(key): ids[key] for key in ids})
        for thread, id_, ids in threads
    ]


def _cleaned_thread(thread: Thread) -> Thread:
    key, source = _public_key(thread.key), thread.source
    from_archive = source.traits.is_mail
    posts = tuple(_cleaned_post(post, key, thread.title) for post in thread.posts)
    pages = [name for post in posts for name in (post.key, thread_key(post.url))]
    return replace(
        thread,
        key=key,
        source=Source(source.name, source.kind, cleaned_url(source.url)),
        url=cleaned_url(thread.url, thread.title) or key,
        title=cleaned(thread.title, from_archive=from_archive),
        posts=posts,
        category=cleaned(thread.category),
        milestone=cleaned(thread.milestone),
        tags=tuple(map(cleaned, thread.tags)),
        links=tuple(_cleaned_link(link, key) for link in thread.links if cleaned_url(link.url)),
        aliases=tuple(pages) if thread.aliases else (),
    )


def _cleaned_value(privacy: Privacy, column: str, text: str) -> str:
    """A text of any other table, cleaned as it is where a thread has it."""
    if column == "name":
        return privacy.source_name(text)
    if column.endswith("key"):
        return _public_key(text)
    return cleaned_url(text) if column.endswith("url") else cleaned(text)


@lru_cache(maxsize=4096)  # a post, its replies and its id all ask
def _public_key(key: str) -> str:
    """A key that still tells things apart. A message id names a machine, and often a person."""
    digest = sha256(key.encode()).hexdigest()[:24]
    if key.startswith(_MESSAGE_ID):
        return f"{_MESSAGE_ID}{digest}"
    with_scheme = f"https://{key}"
    return key if cleaned_url(with_scheme) == with_scheme else f"page:{digest}"


def _cleaned_post(post: Post, thread_name: str, title: str) -> Post:
    key, is_mail = _public_key(post.key), post.markup == "mail"
    name = key if key.startswith(_MESSAGE_ID) else f"{thread_name}#post-{post.number}"
    body = post.body
    post = replace(
        post,
        key=key,
        reply_to=_public_key(post.reply_to),
        url=cleaned_url(post.url, title) or name,
        author=cleaned(post.author, from_archive=is_mail),
        body=cleaned(body, from_archive=is_mail),
    )
    # Tags, entities and quote marks can break up what a reader then sees whole.
    blocks = blocks_of(post)
    as_read = "\n\n".join(part for block in blocks for part in (block.text, *block.links))
    if as_read == body == post.body or cleaned(as_read, from_archive=is_mail) == as_read:
        return post
    return rewritten(post, (_cleaned_block(block, is_mail) for block in blocks))


def _cleaned_block(block: Block, from_archive: bool) -> Block:
    links = tuple(url for url in block.links if cleaned(url) == url)
    return Block(block.kind, cleaned(block.text, from_archive=from_archive), links)


def _cleaned_link(link: Link, key: str) -> Link:
    return replace(
        link,
        thread_key=key,
        url=cleaned_url(link.url),
        title=cleaned(link.title),
        body=cleaned(link.body),
        author=cleaned(link.author),
    )
