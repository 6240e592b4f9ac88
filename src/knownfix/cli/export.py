"""`knownfix export`."""

from knownfix.cli.databases import reading
from knownfix.cli.options import DatabaseOption
from knownfix.cli.terminal import say_json
from knownfix.store.queries.export import load_details
from knownfix.store.threads import thread_ids


def export(db: DatabaseOption = None) -> None:
    """Print every thread with its posts, errors and fixes, as JSON Lines that `add` can read."""
    with reading(db) as conn:
        for thread_id in thread_ids(conn):
            say_json(load_details(conn, thread_id).to_json())
