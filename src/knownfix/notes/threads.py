"""Notes applied to threads, as those are derived."""

import sqlite3

from knownfix.extract.advice.conversation import ReadPost
from knownfix.extract.errors import clean_text
from knownfix.extract.findings import read_post
from knownfix.model.thread import Post, Thread
from knownfix.notes.notebook import Notebook
from knownfix.store.moderation import notes as stored


def read_with_notes(notebook: Notebook, thread: Thread, post: Post) -> ReadPost:
    """A post with the errors that notes teach, and without those that they ignore."""
    read = read_post(post)
    if not (notebook := notebook.for_source(thread.source.name, thread.source.url)):
        return read
    texts = [block.text for block in read.blocks]
    if post is thread.posts[0]:
        texts.append(thread.title)  # which may be all that is left of an error in a screenshot
    errors = notebook.with_taught(read.errors, notebook.sight(clean_text("\n\n".join(texts))))
    return read._replace(errors=notebook.without_ignored(errors))


def attach_notes(conn: sqlite3.Connection) -> None:
    """Give each error of this round its note."""
    notebook = Notebook(stored.load_notes(conn))
    noted = []
    for error in stored.round_errors(conn) if notebook else ():
        notes = notebook.for_source(error.source, error.source_url)
        if note := notes.note_of(error.line, error.signature):
            noted.append((error, note))
    stored.replace_round_note_errors(conn, noted)
