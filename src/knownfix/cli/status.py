"""`knownfix status`."""

from collections.abc import Sequence

from knownfix.cli.answers import not_indexed
from knownfix.cli.databases import reading
from knownfix.cli.library import library_json, show_library, show_library_alone
from knownfix.cli.options import DatabaseOption, JsonOption
from knownfix.cli.tables import say_table
from knownfix.cli.terminal import joined, say, say_json, styled
from knownfix.model.wording import counted
from knownfix.store.connection import file_of
from knownfix.store.pending import count_pending
from knownfix.store.queries.reports import SourceCount, count_rows, count_sources
from knownfix.store.subscriptions import FailedItem, Subscription, failed_items, subscriptions

_COUNTED = {
    "threads": ("thread",),
    "posts": ("post",),
    "errors": ("error",),
    "signatures": ("signature",),
    "fixes": ("fix", "fixes"),
    "notes": ("note",),
}
_FOLLOWED_FIELDS = ("address", "source", "last_sync", "failed_at", "last_failure")
_MISSING_FIELDS = ("item", "reason", "first_failed_at")


def status(as_json: JsonOption = False, db: DatabaseOption = None) -> None:
    """Show what the database holds, and how each source's last sync went."""
    if show_library_alone(db, as_json):
        return
    with reading(db) as conn:
        path, sources = file_of(conn), count_sources(conn)
        followed = {address: failed_items(conn, address) for address in subscriptions(conn)}
        totals = {table: count_rows(conn, table) for table in _COUNTED}
        pending = count_pending(conn)
    size = path.stat().st_size
    if as_json:
        lists = {
            "sources": [source._asdict() for source in sources],
            "followed": [_as_json(*pair) for pair in followed.items()],
            "library": library_json(db),
        }
        say_json({"database": str(path), "bytes": size, **totals, "pending": pending, **lists})
        return
    say(joined(styled(str(path), "bold"), f" ({size / 1e6:,.1f} MB)"))
    shown = [table for table in _COUNTED if totals[table] or table != "notes"]
    say(", ".join(counted(totals[table], *_COUNTED[table]) for table in shown))
    _show_sources(sources)
    for subscription, missing in followed.items():
        _show_sync(subscription, missing)
    if pending:
        say(styled(f"\n{not_indexed(pending)}", "yellow"))
    show_library(db)


def _as_json(subscription: Subscription, missing: Sequence[FailedItem]) -> dict[str, object]:
    items = [{name: getattr(item, name) for name in _MISSING_FIELDS} for item in missing]
    return {name: getattr(subscription, name) for name in _FOLLOWED_FIELDS} | {"missing": items}


def _show_sources(sources: Sequence[SourceCount]) -> None:
    if sources:
        say()
        say_table(
            ["Source", "Kind", "Threads", "Posts", "With error", "With fix", "Private", "Newest"],
            [source._replace(newest=source.newest[:10]) for source in sources],
        )


def _show_sync(subscription: Subscription, missing: Sequence[FailedItem]) -> None:
    say()
    say(styled(subscription.address, "bold"))
    say(f"   Last sync: {subscription.last_sync or 'never finished'}")
    for item in missing:
        say(styled(f"   Missing since {item.first_failed_at[:10]}: {item}", "red"))
    if subscription.last_failure not in ("", *map(str, missing)):
        is_current = subscription.failed_at >= subscription.last_sync
        failure = f"   Last failure: {subscription.failed_at}: {subscription.last_failure}"
        say(styled(failure, "red" if is_current else "dim"))
