"""The library's part in `pull`, `status` and `remove`."""

from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path

from knownfix.cli.databases import DEFAULT_DATABASE
from knownfix.cli.terminal import say, say_json, styled
from knownfix.exceptions import DatabaseError
from knownfix.model.answer import Json
from knownfix.model.wording import counted
from knownfix.share.library import Copy, copies, copy_named
from knownfix.store.connection import explained, readable
from knownfix.store.queries.reports import count_rows


def contents(copy: Copy) -> str:
    facts = _facts(copy)
    if facts["threads"] is None:
        return "cannot be used; `knownfix pull` replaces it"
    return f"{counted(facts['threads'], 'thread')}, {facts['bytes'] / 1e6:,.1f} MB"


def library_json(db: Path | None) -> list[Json]:
    """The library is left out of all that is said of a database that the user named."""
    return [] if db else [_facts(copy) for copy in copies()]


def show_library(db: Path | None, *, spaced: bool = True) -> None:
    listed = [] if db else copies()
    if listed:
        say(styled("\nLibrary" if spaced else "Library", "bold"))
    for copy in listed:
        say(f"   {copy.site}: {contents(copy)}, pulled {copy.pulled_at[:10]}")
        say(styled(f"   {copy.path}", "dim"))


def show_library_alone(db: Path | None, as_json: bool) -> bool:
    """Where the user has nothing but the library, show that. Returns whether it did."""
    if db or DEFAULT_DATABASE.exists() or not copies():
        return False
    if as_json:
        say_json({"database": None, "library": library_json(db)})
    else:
        show_library(db, spaced=False)
    return True


def remove_copies(names: Sequence[str]) -> list[str]:
    """Drop the copies of the sites among these names. Returns the other names."""
    others = []
    for name in dict.fromkeys(names):
        if copy := copy_named(name):
            copy.remove()
            say(f"Removed {copy.site} from the library.")
        else:
            others.append(name)
    return others


def _facts(copy: Copy) -> Json:
    threads = size = None
    with suppress(DatabaseError), explained(copy.path), closing(readable(copy.path)) as conn:
        threads, size = count_rows(conn, "threads"), copy.path.stat().st_size
    where = {"site": copy.site, "database": str(copy.path), "pulled_at": copy.pulled_at}
    return where | {"threads": threads, "bytes": size}
