"""Whom a lookup asks: a site, the databases that were named, or all that the user has."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from knownfix.cli.databases import DATABASE_VARIABLE, DEFAULT_DATABASE, reading_path
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import warn
from knownfix.exceptions import DatabaseError, InputError, KnownfixError
from knownfix.ingest.database import open_as_declared

if TYPE_CHECKING:
    from knownfix.knowledge_base import KnowledgeBase
    from knownfix.search.remote import RemoteSite


def opened(paths: Sequence[Path], url: str | None) -> "KnowledgeBase | RemoteSite":
    if url is not None:
        from knownfix.search.remote import RemoteSite

        return RemoteSite(url)
    from knownfix.knowledge_base import KnowledgeBase

    return KnowledgeBase(*paths)


def searched_paths(named: Sequence[Path] | None, url: str | None = None) -> list[Path]:
    """The databases to search, each brought up to date while the user can see the progress."""
    if url is not None:
        if named:
            raise InputError("Give only one of --db and --url.")
        return []
    if not named and (variable := os.environ.get(DATABASE_VARIABLE)):
        named = [Path(variable)]
    if named:
        return [_up_to_date(path.expanduser()) for path in named]
    own = [_up_to_date(DEFAULT_DATABASE)] if DEFAULT_DATABASE.exists() else []
    return [*own, *_library(is_all=not own)] or [reading_path(None)]


def _library(*, is_all: bool) -> list[Path]:
    """One spoilt copy must not silence the others."""
    from knownfix.share.library import copies

    usable, found = [], copies()
    for copy in found:
        try:
            usable.append(_up_to_date(copy.path))
        except KnownfixError:
            warn(f"The copy of {copy.site} cannot be used: `knownfix pull` replaces it.")
    if is_all and found and not usable:
        raise DatabaseError("No database can be searched.")
    return usable


def _up_to_date(path: Path) -> Path:
    with progress_shown() as progress:
        open_as_declared(path, progress).close()
    return path
