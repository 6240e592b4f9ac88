"""The commands that show or copy a database: `status`, `show`, `export`, `backup` and `pull`."""

import os
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from knownfix.cli.answers import block_lines, dotted, fix_lines, indented, not_indexed
from knownfix.cli.options import (
    DATABASE_VARIABLE,
    DatabaseOption,
    DatabasesOption,
    JsonOption,
    own_path,
    reading,
    reading_path,
    searched_paths,
    writing_path,
)
from knownfix.cli.terminal import (
    TROUBLE,
    joined,
    progress_shown,
    say,
    say_json,
    say_table,
    styled,
    warn,
)
from knownfix.exceptions import DatabaseError, FetchError, InputError
from knownfix.model.answer import Json
from knownfix.model.wording import NO_FIX, PRIVATE, counted
from knownfix.search.notes import fix_of
from knownfix.share.library import Copy, copies, copy_named
from knownfix.store.connection import explained, file_of, readable
from knownfix.store.files import write_backup
from knownfix.store.pending import count_pending
from knownfix.store.queries.export import ThreadDetails, load_details, newest_details
from knownfix.store.queries.reports import SourceCount, count_rows, count_sections, count_sources
from knownfix.store.subscriptions import FailedItem, Subscription, failed_items, subscriptions
from knownfix.store.threads import thread_ids

if TYPE_CHECKING:
    from knownfix.share.projects import Project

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
    if not db and not own_path() and copies():  # the library is all there is
        if as_json:
            say_json({"database": None, "library": _library_json(db)})
        else:
            _show_library(db, spaced=False)
        return
    with reading(db) as conn:
        path, sources = file_of(conn), count_sources(conn)
        followed = {address: failed_items(conn, address) for address in subscriptions(conn)}
        totals = {table: count_rows(conn, table) for table in _COUNTED}
        pending, sections = count_pending(conn), count_sections(conn)
    size = path.stat().st_size
    if as_json:
        lists = {
            "sources": [source._asdict() for source in sources],
            "documentation": sections,
            "followed": [_subscription_json(*pair) for pair in followed.items()],
            "library": _library_json(db),
        }
        say_json({"database": str(path), "bytes": size, **totals, "pending": pending, **lists})
        return
    say(joined(styled(str(path), "bold"), f" ({size / 1e6:,.1f} MB)"))
    shown = [table for table in _COUNTED if totals[table] or table != "notes"]
    say(", ".join(counted(totals[table], *_COUNTED[table]) for table in shown))
    _show_sources(sources)
    for name, count in sections.items():
        say(f"{name}: {counted(count, 'section')} of documentation")
    for subscription, missing in followed.items():
        _show_sync(subscription, missing)
    if pending:
        say(styled(f"\n{not_indexed(pending)}", "yellow"))
    _show_library(db)


def show(
    url: Annotated[
        str, typer.Argument(metavar="URL", help="The address of a thread, or of one of its posts.")
    ],
    as_json: JsonOption = False,
    db: DatabasesOption = None,
) -> None:
    """Print one thread: its posts, its errors and its fixes.

    knownfix show https://forum.example.org/t/12
    """
    with ExitStack() as stack:
        conns = [
            stack.enter_context(reading(path))
            for path in searched_paths(db) or [reading_path(None)]
        ]
        details = newest_details(conns, url)
    if as_json:
        say_json(details.to_json())
    else:
        _show_heading(details)
        _show_posts(details)
        _show_fixes(details)


def export(db: DatabaseOption = None) -> None:
    """Print every thread with its posts, errors and fixes, as JSON Lines that `add` can read."""
    with reading(db) as conn:
        for thread_id in thread_ids(conn):
            say_json(load_details(conn, thread_id).to_json())


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write the copy.")],
    db: DatabaseOption = None,
) -> None:
    """Copy the whole database, with its marks and sync state. Safe during a sync."""
    path = writing_path(db)
    write_backup(path, file.expanduser())
    say(f"Copied {path} to {file}.")


def pull(
    sites: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="PROJECT_OR_SITE",
            help="An installed package, github:OWNER/REPO or a site. By default, every copy.",
        ),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a copy even if most of its threads have gone.")
    ] = False,
) -> None:
    """Download a project's database into your library, which is searched from any folder.

    knownfix pull github:owner/repo https://fixes.example.org
    """
    if not (wanted := [*map(_project_or_site, sites or ())] or [copy.site for copy in copies()]):
        raise InputError("The library is empty: name a site, as in `knownfix pull SITE`.")
    succeeded = [_pull(one, force) for one in dict.fromkeys(wanted)]
    if os.environ.get(DATABASE_VARIABLE):
        warn(f"While {DATABASE_VARIABLE} is set, lookups search that file and not the library.")
    if not all(succeeded):
        raise typer.Exit(TROUBLE)


def _subscription_json(
    subscription: Subscription, missing: Sequence[FailedItem]
) -> dict[str, object]:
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


def _show_heading(details: ThreadDetails) -> None:
    thread = details.thread
    say(styled(thread.title, "bold"))
    posts = counted(len(details.posts), "post")
    label = styled(PRIVATE, "bold", "red") if thread.private else ""
    state = thread.state.replace("_", " ")
    facts = ["documentation"] if thread.source.traits.is_documentation else [posts, state]
    say(dotted(label, thread.source.name, thread.created_at[:10], *facts))
    say(styled(thread.url, "blue"))
    if details.duplicate_of:
        say(joined("Duplicate of ", styled(details.duplicate_of, "blue")))


def _show_posts(details: ThreadDetails) -> None:
    traits = details.thread.source.traits
    numbers = {post.key: post.number for post, _ in details.posts}
    for post, blocks in details.posts:
        say()
        accepted = styled("accepted answer", "green") if post.accepted else ""
        parent = f"in reply to #{numbers[post.reply_to]}" if post.reply_to in numbers else ""
        votes = counted(post.likes, "vote") if traits.ranks_by_votes and not post.reply_to else ""
        number = styled(f"#{post.number}", "bold")
        say(dotted(number, post.author, post.created_at[:10], parent or votes, accepted))
        for line in indented(block_lines(blocks)):
            say(line)


def _show_fixes(details: ThreadDetails) -> None:
    if details.errors:
        say()
    for error in details.errors:
        say(joined(styled(f"Error in #{error.post}: ", "bold", "red"), error.line))
    fixes = [*map(fix_of, details.notes), *(fix for fix in details.fixes if not fix.is_weak)]
    for fix in fixes:
        say()
        for line in fix_lines(fix):
            say(line)
        for signature in fix.signatures:
            say(styled(f"{'Solves' if fix.is_known else 'For'}: {signature}", "dim"))
    if not (any(fix.is_known for fix in fixes) or details.thread.source.traits.is_documentation):
        say()
        say(styled(NO_FIX, "yellow"))


def _project_or_site(given: str) -> "Project | str":
    from knownfix.http.urls import site_address
    from knownfix.share.projects import project_named

    # A name without a scheme keeps the one that it was first pulled with.
    if "://" not in given and (copy := copy_named(given)):
        return copy.site
    return project_named(given.strip()) or site_address(given, "pull")


def _pull(wanted: "Project | str", force: bool) -> bool:
    from knownfix.share.pull import find_site, pull_site

    try:
        site = wanted if isinstance(wanted, str) else find_site(wanted)
        with progress_shown() as progress:
            copy, is_changed = pull_site(site, progress, force=force)
    except FetchError as problem:
        warn(str(problem))
        return False
    say(
        f"Pulled {copy.site}: {_copy_summary(copy)}."
        if is_changed
        else f"{copy.site} is up to date."
    )
    return True


def _copy_summary(copy: Copy) -> str:
    facts = _copy_json(copy)
    if facts["threads"] is None:
        return "cannot be used; `knownfix pull` replaces it"
    return f"{counted(facts['threads'], 'thread')}, {facts['bytes'] / 1e6:,.1f} MB"


def _library_json(db: Path | None) -> list[Json]:
    """The pulled copies, unless the user asked about one database."""
    return [] if db else [_copy_json(copy) for copy in copies()]


def _show_library(db: Path | None, *, spaced: bool = True) -> None:
    listed = [] if db else copies()
    if listed:
        say(styled("\nLibrary" if spaced else "Library", "bold"))
    for copy in listed:
        say(f"   {copy.site}: {_copy_summary(copy)}, pulled {copy.pulled_at[:10]}")
        say(styled(f"   {copy.path}", "dim"))


def _copy_json(copy: Copy) -> Json:
    threads = size = None
    with suppress(DatabaseError), explained(copy.path), closing(readable(copy.path)) as conn:
        threads, size = count_rows(conn, "threads"), copy.path.stat().st_size
    where = {"site": copy.site, "database": str(copy.path), "pulled_at": copy.pulled_at}
    return where | {"threads": threads, "bytes": size}
