"""A stored thread as the rule of `knownfix.privacy` lets it out, in its source's own markup."""

import sqlite3
from dataclasses import replace
from functools import partial
from hashlib import sha256

from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Block, Link, Post, Source, Thread
from knownfix.model.urls import thread_key
from knownfix.privacy import Privacy, cleaned, cleaned_url
from knownfix.redaction.quotations import quoted_threads, without_quotations
from knownfix.redaction.rewriting import rewritten
from knownfix.store.threads.loading import load_thread

_MESSAGE_ID = "mid:"


def public_thread(conn: sqlite3.Connection, privacy: Privacy, thread: Thread) -> Thread:
    """Without its links to private threads or its quotations of them, and then cleaned."""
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
    return _cleaned_thread(replace(thread, source=source, posts=tuple(posts), links=tuple(links)))


def _cleaned_thread(thread: Thread) -> Thread:
    key, source = public_key(thread.key), thread.source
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


def cleaned_value(privacy: Privacy, column: str, text: str) -> str:
    """A text of any other table, cleaned as it is where a thread has it."""
    if column == "name":
        return privacy.source_name(text)
    if column.endswith("key"):
        return public_key(text)
    return cleaned_url(text) if column.endswith("url") else cleaned(text)


def public_key(key: str) -> str:
    """A key that still tells things apart. A message id names a machine, and often a person."""
    digest = sha256(key.encode()).hexdigest()[:24]
    if key.startswith(_MESSAGE_ID):
        return f"{_MESSAGE_ID}{digest}"
    with_scheme = f"https://{key}"
    return key if cleaned_url(with_scheme) == with_scheme else f"page:{digest}"


def _cleaned_post(post: Post, thread_name: str, title: str) -> Post:
    key, is_mail = public_key(post.key), post.markup == "mail"
    name = key if key.startswith(_MESSAGE_ID) else f"{thread_name}#post-{post.number}"
    post = replace(
        post,
        key=key,
        reply_to=public_key(post.reply_to),
        url=cleaned_url(post.url, title) or name,
        author=cleaned(post.author, from_archive=is_mail),
        body=cleaned(post.body, from_archive=is_mail),
    )
    # Tags, entities and quote marks can break up what a reader then sees whole.
    blocks = blocks_of(post)
    as_read = "\n\n".join(part for block in blocks for part in (block.text, *block.links))
    if cleaned(as_read, from_archive=is_mail) == as_read:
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
