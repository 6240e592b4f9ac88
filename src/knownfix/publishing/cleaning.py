"""A thread without tokens, mail addresses, message ids or the publisher's file names."""

import re
from dataclasses import replace
from hashlib import sha256

from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Block, Link, Post, Source, Thread
from knownfix.model.urls import is_web_address, thread_key
from knownfix.redaction import redacted
from knownfix.redaction.rewriting import rewritten

_MESSAGE_ID = "mid:"
_URL_USER = re.compile(r"(?<=://)[^/?#]*@")


def cleaned(thread: Thread) -> Thread:
    key, source = public_key(thread.key), thread.source
    from_archive = source.traits.is_mail
    posts = tuple(_cleaned_post(post, key) for post in thread.posts)
    pages = [name for post in posts for name in (post.key, thread_key(post.url))]
    return replace(
        thread,
        key=key,
        source=Source(redacted(source.name), source.kind, _public_url(source.url)),
        url=_public_url(thread.url) or key,
        title=redacted(thread.title, from_archive=from_archive),
        posts=posts,
        category=redacted(thread.category),
        milestone=redacted(thread.milestone),
        tags=tuple(map(redacted, thread.tags)),
        links=tuple(_cleaned_link(link, key) for link in thread.links if _public_url(link.url)),
        aliases=tuple(pages) if thread.aliases else (),
    )


def cleaned_value(column: str, text: str) -> str:
    """A text of any other table, cleaned as it is where a thread has it."""
    if column.endswith("key"):
        return public_key(text)
    return _public_url(text) if column.endswith("url") else redacted(text)


def public_key(key: str) -> str:
    """A key that still tells things apart. A message id names a machine, and often a person."""
    digest = sha256(key.encode()).hexdigest()[:24]
    if key.startswith(_MESSAGE_ID):
        return f"{_MESSAGE_ID}{digest}"
    with_scheme = f"https://{key}"
    return key if _public_url(with_scheme) == with_scheme else f"page:{digest}"


def _public_url(url: str) -> str:
    """A web address without its login, or "" if it is a local name or has more to hide."""
    url = _URL_USER.sub("", url, count=1)
    return url if is_web_address(url) and redacted(url) == url else ""


def _cleaned_post(post: Post, thread_name: str) -> Post:
    key, is_mail = public_key(post.key), post.markup == "mail"
    name = key if key.startswith(_MESSAGE_ID) else f"{thread_name}#post-{post.number}"
    post = replace(
        post,
        key=key,
        reply_to=public_key(post.reply_to),
        url=_public_url(post.url) or name,
        author=redacted(post.author, from_archive=is_mail),
        body=redacted(post.body, from_archive=is_mail),
    )
    # Tags, entities and quote marks can break up what a reader then sees whole.
    blocks = blocks_of(post)
    as_read = "\n\n".join(part for block in blocks for part in (block.text, *block.links))
    if redacted(as_read, from_archive=is_mail) == as_read:
        return post
    return rewritten(post, (_cleaned_block(block, is_mail) for block in blocks))


def _cleaned_block(block: Block, from_archive: bool) -> Block:
    links = tuple(url for url in block.links if redacted(url) == url)
    return Block(block.kind, redacted(block.text, from_archive=from_archive), links)


def _cleaned_link(link: Link, key: str) -> Link:
    return replace(
        link,
        thread_key=key,
        url=_public_url(link.url),
        title=redacted(link.title),
        body=redacted(link.body),
        author=redacted(link.author),
    )
