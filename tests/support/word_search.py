"""A site's own search, at its plainest: one post must have every word."""

import sqlite3
import threading


class WordSearch:
    """`posts` gives each post's thread, title and text. It is read at the first search."""

    def __init__(self, posts, *, stems=False):
        self._posts = posts
        self._tokenizer = f"{'porter ' if stems else ''}unicode61 tokenchars '_'"
        self._conn = None
        self._turn = threading.Lock()

    def find(self, words):
        """The matching threads, best first by BM25, each with the text of its best post."""
        query = " ".join(f'"{word}"' for word in words)
        with self._turn:
            self._conn = self._conn or self._indexed()
            rows = self._conn.execute("SELECT thread, text FROM posts(?) ORDER BY rank", [query])
            found = {}
            for thread, text in rows:
                found.setdefault(thread, text)
        return list(found.items())

    def _indexed(self):
        conn = sqlite3.connect(":memory:", check_same_thread=False)
        conn.execute(
            "CREATE VIRTUAL TABLE posts USING"
            f' fts5(thread UNINDEXED, title, text, tokenize="{self._tokenizer}")'
        )
        conn.executemany("INSERT INTO posts VALUES (?, ?, ?)", self._posts())
        return conn
