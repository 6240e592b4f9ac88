"""What to search for, to find the threads that are like a stored one."""

import sqlite3

from knownfix.extract.errors import clean_text, errors_in_blocks
from knownfix.markup.blocks import blocks_of
from knownfix.search.query import Query
from knownfix.store.moderation.withheld import is_placeholder
from knownfix.store.threads.loading import load_thread, require_thread

_MOST_CHARACTERS = 16_000


def thread_query(conn: sqlite3.Connection, url: str) -> tuple[int, Query]:
    """A thread's id, and its question: the title and the first post, without any answer."""
    thread_id = require_thread(conn, url)
    thread = load_thread(conn, thread_id)
    blocks = [] if is_placeholder(thread.posts[0]) else blocks_of(thread.posts[0])
    words = "\n".join([thread.title, *(block.text for block in blocks)])[:_MOST_CHARACTERS]
    return thread_id, Query(errors_in_blocks(blocks), words, clean_text(words))
