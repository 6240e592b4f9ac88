"""Read the files, folders and archives that `add` is given. `FORMATS` lists the readers."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple, Protocol, cast, runtime_checkable

from knownfix.exceptions import InputError
from knownfix.markup.charset import decode_stream
from knownfix.model.note import NoteFile
from knownfix.model.progress import Progress, quietly
from knownfix.sources import STANDARD_INPUT, docs, json_records, notes
from knownfix.sources import text as copied_text
from knownfix.sources.archives import (
    DAMAGE,
    ExpansionError,
    Member,
    Previewed,
    describe_damage,
    members_of,
    read_whole,
)
from knownfix.sources.discourse import page as discourse_page
from knownfix.sources.document import (
    HEAD_BYTES,
    Assembler,
    Document,
    Items,
    ItemsOrParts,
    OmissionError,
    Parts,
    PassedOver,
    Problem,
    head_of,
)
from knownfix.sources.fields import clean
from knownfix.sources.github import exports as github_exports
from knownfix.sources.mail import pages as mail_pages
from knownfix.sources.mail import reader as mail_reader
from knownfix.sources.spool import Spool
from knownfix.sources.stackexchange import reader as stackexchange

_NO_THREAD = "no thread found: not an export or a dump, a mail, a saved or a copied page"


class _File(NamedTuple):
    path: Path
    size: int
    named: bool  # by the user, rather than found in a folder


class WholeFormat(Protocol):
    """A module that reads one kind of file."""

    def recognises(self, head: str) -> bool:
        """Whether a file that starts with this text is of the kind."""

    def read(self, document: Document) -> ItemsOrParts:
        """Its threads and links. An `InputError` becomes a problem with the whole file."""


@runtime_checkable
class StreamedFormat(Protocol):
    """The same for a kind of file that can be larger than memory."""

    def recognises(self, head: str) -> bool: ...

    def read_stream(self, chunks: Iterable[str], name: str, site: str | None) -> ItemsOrParts: ...


Format = WholeFormat | StreamedFormat

# The first to recognise a file reads it, so the loosest comes last.
FORMATS: tuple[Format, ...] = (
    notes,
    json_records,
    stackexchange,
    github_exports,
    mail_reader,
    mail_pages,
    discourse_page,
    copied_text,
)


def read_paths(
    paths: Iterable[str | Path], site: str | None = None, progress: Progress = quietly
) -> Items:
    """Read files, folders and archives, and never stop at a bad one."""
    with ExitStack() as stack:
        spools: dict[Assembler, Spool] = {}
        for item in _read_files(paths, site, progress):
            if not isinstance(item, Parts):
                yield item
                continue
            if item.assemble not in spools:
                spools[item.assemble] = stack.enter_context(closing(Spool()))
            spools[item.assemble].add(item.table, item.rows)
        assembled = (item for assemble, spool in spools.items() for item in assemble(spool))
        for done, item in enumerate(assembled):
            progress("Assembling threads", done, None)
            yield item


def _read_files(paths: Iterable[str | Path], site: str | None, progress: Progress) -> ItemsOrParts:
    listed = [(path, [*_list(path)]) for path in map(Path, paths)]
    total = sum(one.size for _, entries in listed for one in entries if isinstance(one, _File))
    done = 0

    def read(entry: _File) -> ItemsOrParts:
        nonlocal done
        is_piped = entry.path == STANDARD_INPUT and entry.named
        name = "stdin" if is_piped else clean(str(entry.path))
        try:
            with open(0 if is_piped else entry.path, "rb", closefd=not is_piped) as file:
                findings = _read_file(file, name, entry, site)
                for finding in _expecting_threads(findings, name) if entry.named else findings:
                    if entry.size:
                        reached = done + min(file.tell(), entry.size)
                        progress("Reading kB", reached >> 10, total >> 10)
                    yield finding
        except InputError as error:
            yield Problem(name, str(error))
        except DAMAGE as error:
            yield Problem(name, describe_damage(error))
        done += entry.size

    for path, entries in listed:
        yield from _read_named(path, entries, read, site)


def _read_named(
    named: Path,
    entries: Sequence[_File | Problem | PassedOver],
    read: Callable[[_File], ItemsOrParts],
    site: str | None,
) -> ItemsOrParts:
    """One file or folder. Beside threads, only a folder such as `docs` is documentation."""
    files = [entry for entry in entries if isinstance(entry, _File)]
    yield from (entry for entry in entries if not isinstance(entry, _File))
    pages, has_threads = {file.path for file in files if _is_page(file)}, False
    for file in files:
        if pages and docs.is_by_product(file.path.relative_to(named)):
            pages.discard(file.path)
            yield PassedOver(clean(str(file.path)))
        elif file.path not in pages:
            for finding in read(file):
                has_threads |= not isinstance(finding, NoteFile | PassedOver)
                yield finding
    others = {page for page in pages if has_threads and not docs.is_in_docs_folder(page, named)}
    yield from (PassedOver(clean(str(page))) for page in others)
    findings = docs.read_manual(named, sorted(pages - others), site)
    yield from _expecting_threads(findings, clean(str(named))) if named in pages else findings


def _is_page(file: _File) -> bool:
    """Whether it is documentation, and not a note or a thread with the same suffix."""
    suffix = file.path.suffix.lower()
    if suffix not in docs.SUFFIXES or not file.size or notes.is_in_notes_folder(str(file.path)):
        return False
    try:
        with file.path.open("rb") as stream:
            head = head_of(stream.read(HEAD_BYTES))
    except OSError:
        return True  # so that its stored sections are kept
    if "\0" in head or not head.strip():
        return False
    return suffix == ".rst" or not format_of(docs.without_code(head))


def _list(path: Path, named: bool = True) -> Iterator[_File | Problem | PassedOver]:
    try:
        if path == STANDARD_INPUT and named:
            yield _File(path, os.fstat(0).st_size, named)
        elif path.is_dir() and (named or not path.is_symlink()):
            for child in sorted(path.iterdir()):
                if not child.name.startswith("."):
                    yield from _list(child, named=False)
        elif named or path.is_file():
            yield _File(path, path.stat().st_size, named)
        else:  # a pipe, a dead link, or a link to a folder, which could loop
            yield PassedOver(clean(str(path)))
    except OSError as error:
        yield Problem(clean(str(path)), describe_damage(error))


def _read_file(file: io.BufferedReader, name: str, entry: _File, site: str | None) -> ItemsOrParts:
    for member in members_of(file, name, entry.size):
        if isinstance(member, Problem):
            yield member
            continue
        try:
            yield from _read_member(member, site, entry.named)
        except ExpansionError:
            raise
        except InputError as error:
            yield Problem(member.name, str(error), isinstance(error, OmissionError))
        except DAMAGE as error:
            yield Problem(member.name, describe_damage(error))


def _read_member(member: Member, site: str | None, named: bool) -> ItemsOrParts:
    preview = Previewed(member.stream, HEAD_BYTES)
    stream = cast(IO[bytes], preview)
    head = head_of(preview.start)
    reader = notes if notes.is_in_notes_folder(member.name) else format_of(head)
    if isinstance(reader, StreamedFormat):
        yield from reader.read_stream(decode_stream(stream), member.name, site)
    elif reader:
        yield from reader.read(Document(member.name, read_whole(stream), site))
    elif preview.damage:
        raise preview.damage
    elif named and not member.in_archive and (not head.strip() or "\0" in head):
        raise InputError(
            "a binary file, which holds no thread" if head.strip() else "the file is empty"
        )
    else:
        yield PassedOver(member.name)


def _expecting_threads(findings: ItemsOrParts, name: str) -> ItemsOrParts:
    """A file that the user names is a problem if all that it holds is passed over."""
    passed_over: list[PassedOver] = []
    for finding in findings:
        if not isinstance(finding, PassedOver):
            yield from chain(passed_over, [finding], findings)
            return
        passed_over.append(finding)
    if passed_over:
        yield Problem(name, _NO_THREAD)


def format_of(head: str) -> Format | None:
    return next((candidate for candidate in FORMATS if candidate.recognises(head)), None)
