"""From the paths that a user names to threads, links and what went wrong."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from knownfix.decoding import decode_stream
from knownfix.problems import InputError
from knownfix.sources import json_records
from knownfix.sources.document import Document, Findings, PassedOver, Problem
from knownfix.sources.fields import clean
from knownfix.sources.formats import format_of, head_of
from knownfix.sources.unpacking import (
    DAMAGE,
    ExpansionError,
    Member,
    describe_damage,
    members_of,
    read_whole,
    resumed,
)

Progress = Callable[[int, int], None]

_STREAM_FROM_BYTES = 4_000_000


class _File(NamedTuple):
    path: Path
    size: int
    named: bool  # by the user, rather than found in a folder


def read_paths(
    paths: Iterable[str | Path], site: str | None = None, progress: Progress | None = None
) -> Findings:
    """Read files, folders and archives, and never stop at a bad one.

    `progress` is told, at each finding, the bytes read so far and their total.
    """
    listed = [entry for path in paths for entry in _list(Path(path))]
    total = sum(entry.size for entry in listed if isinstance(entry, _File))
    done = 0
    for entry in listed:
        if not isinstance(entry, _File):
            yield entry
            continue
        name = clean(str(entry.path))
        try:
            with entry.path.open("rb") as file:
                for finding in _read_file(file, name, entry, site):
                    if progress and entry.size:
                        progress(done + min(file.tell(), entry.size), total)
                    yield finding
        except InputError as error:
            yield Problem(name, str(error))
        except DAMAGE as error:
            yield Problem(name, describe_damage(error))
        done += entry.size


def _list(path: Path, named: bool = True) -> Iterator[_File | Problem | PassedOver]:
    try:
        if path.is_dir() and (named or not path.is_symlink()):
            for child in sorted(os.listdir(path)):  # noqa: PTH208
                if not child.startswith("."):
                    yield from _list(path / child, named=False)
        elif named or path.is_file():
            yield _File(path, path.stat().st_size, named)
        else:  # a pipe, a dead link, or a link to a folder, which could loop
            yield PassedOver(clean(str(path)))
    except OSError as error:
        yield Problem(clean(str(path)), describe_damage(error))


def _read_file(file: io.BufferedReader, name: str, entry: _File, site: str | None) -> Findings:
    for member in members_of(file, name, entry.size):
        if isinstance(member, Problem):
            yield member
            continue
        try:
            yield from _read_member(member, site, expected=entry.named and not member.in_archive)
        except ExpansionError:
            raise
        except InputError as error:
            yield Problem(member.name, str(error))
        except DAMAGE as error:
            yield Problem(member.name, describe_damage(error))


def _read_member(member: Member, site: str | None, expected: bool) -> Findings:
    """Holding no thread is a problem only where one is `expected`."""
    start = member.stream.read(_STREAM_FROM_BYTES)
    head = head_of(start)
    reader = format_of(head)
    if reader is json_records and len(start) == _STREAM_FROM_BYTES:
        text = decode_stream(resumed(start, member.stream))
        findings = json_records.read_stream(text, member.name, site)
    elif reader:
        findings = reader.read(Document(member.name, read_whole(member.stream, start), site))
    else:
        findings = iter([PassedOver(member.name)])
    for finding in findings:
        if expected and finding == PassedOver(member.name):
            yield Problem(member.name, _why_unreadable(head))
        else:
            yield finding


def _why_unreadable(head: str) -> str:
    if not head.strip():
        return "the file is empty"
    if "\0" in head:
        return "a binary file, which holds no thread"
    return (
        "no thread found: not a Discourse or GitHub export, a mail, a saved page or a copied page"
    )
