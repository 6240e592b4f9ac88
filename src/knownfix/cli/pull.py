"""`knownfix pull`."""

import os
from typing import Annotated

import typer

from knownfix.cli.databases import DATABASE_VARIABLE
from knownfix.cli.library import contents
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import TROUBLE, say, warn
from knownfix.exceptions import FetchError, InputError


def pull(
    sites: Annotated[
        list[str] | None,
        typer.Argument(metavar="SITE", help="A published site. Without it, all in the library."),
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a copy even if most of its threads have gone.")
    ] = False,
) -> None:
    """Download a site's database into your library, which is searched from any folder.

    knownfix pull https://fixes.example.org
    """
    from knownfix.http.urls import site_address
    from knownfix.share.library import copies, copy_named

    # A name without a scheme keeps the one that it was first pulled with.
    known = [(None if "://" in given else copy_named(given), given) for given in sites or ()]
    addresses = [copy.site if copy else site_address(given, "pull") for copy, given in known]
    if not (addresses := addresses or [copy.site for copy in copies()]):
        raise InputError("The library is empty: name a site, as in `knownfix pull SITE`.")
    succeeded = [_pull(address, force) for address in dict.fromkeys(addresses)]
    if os.environ.get(DATABASE_VARIABLE):
        warn(f"While {DATABASE_VARIABLE} is set, lookups search that file and not the library.")
    if not all(succeeded):
        raise typer.Exit(TROUBLE)


def _pull(site: str, force: bool) -> bool:
    from knownfix.share.pull import pull_site

    try:
        with progress_shown() as progress:
            copy, is_changed = pull_site(site, progress, force=force)
    except FetchError as problem:
        warn(str(problem))
        return False
    say(f"Pulled {copy.site}: {contents(copy)}." if is_changed else f"{copy.site} is up to date.")
    return True
