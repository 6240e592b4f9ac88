"""The FAQ: plain pages for a web search to find, one for each answered problem and each note.

They are made from the public copy alone, with the site's own templates and styles.
"""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader

from knownfix.extract.quotation import as_blocks
from knownfix.knowledge_base import KnowledgeBase
from knownfix.maintain.problems import Problem, load_problems
from knownfix.maintain.reports import gist
from knownfix.markup import typeset
from knownfix.model import wording
from knownfix.model.answer import Advice
from knownfix.model.note import Note
from knownfix.model.progress import Progress
from knownfix.model.urls import is_web_address
from knownfix.search.notes import fix_of
from knownfix.store.connection import readable
from knownfix.store.notes import load_notes
from knownfix.store.queries.pages import load_licences
from knownfix.store.queries.reports import ProblemThread, count_sources

INDEX, FOLDER = "index.html", "faq"
# What the templates that the FAQ shares with the site may use, as `knownfix.NAME`.
TEMPLATE_NAMES: dict[str, Any] = {
    "wording": wording,
    "typeset": typeset,
    "as_blocks": as_blocks,
    "fix_of": fix_of,
    "is_web_address": is_web_address,
}

_SITEMAP, _STYLES = "sitemap.xml", f"{FOLDER}/faq.css"
# Near the top of each file, so that the publisher's own files are never replaced or removed.
_SIGN = "Written by knownfix publish"
_SIGN_WITHIN = 200
_WEB = Path(str(files("knownfix") / "web"))
_ANSWERED_FROM = 0.35  # the chance below which a problem's best remedy is mostly beside the point
_MOST_IN_SITEMAP = 50_000  # the protocol's limit


class Page(NamedTuple):
    """A note, a problem, or a note with the problem that it answers."""

    path: str
    title: str
    note: Note | None
    problem: Problem | None
    remedies: Sequence[Advice] = ()

    @property
    def threads(self) -> Sequence[ProblemThread]:
        return self.problem.threads if self.problem else ()

    @property
    def summary(self) -> str:
        return gist(fix_of(self.note) if self.note else self.remedies[0])[1]


def write_faq(
    database: Path, folder: Path, site: str, title: str | None, progress: Progress
) -> None:
    """`database` is a public copy, `site` the folder's address, and `title` that of the site."""
    with closing(readable(database)) as conn, KnowledgeBase(database) as known:
        pages = sorted(_pages(conn, known, progress), key=lambda page: -len(page.threads))
        sources, licences = count_sources(conn), load_licences(conn)
    names = ", ".join(source.name for source in sources[:3]) + " and others" * (len(sources) > 3)
    env = Environment(loader=FileSystemLoader(_WEB / "templates"), autoescape=True)
    env.globals |= {
        "knownfix": TEMPLATE_NAMES,
        "sign": _SIGN,
        "site": site,
        "community": names if title in (None, "knownfix") else title,
        "sources": sources,
        "licences": licences,
    }

    def write(path: str, template: str, **shown: Any) -> None:
        text = env.get_template(f"faq/{template}").render(shown)
        (folder / path).write_text(text, encoding="utf-8", errors="replace")

    (folder / FOLDER).mkdir()
    for page in pages:
        # A page is named after its oldest thread, and any of the others may once have been that.
        for thread in page.threads:
            write(_path_of(thread.key), "moved.html", page=page)
        write(page.path, "page.html", page=page)
    write(INDEX, "index.html", pages=pages)
    write(_SITEMAP, "sitemap.xml", pages=pages[: _MOST_IN_SITEMAP - 1])
    sheets = ((_WEB / "static" / name).read_text("utf-8") for name in ("theme.css", "pages.css"))
    write(_STYLES, "faq.css", sheets=sheets)


def faq_files(folder: Path) -> set[Path]:
    """The files that `write_faq` wrote into this folder."""

    def is_signed(file: Path) -> bool:
        with file.open("rb") as opened:
            return _SIGN.encode() in opened.read(_SIGN_WITHIN)

    found = (folder / INDEX, folder / _SITEMAP, *folder.glob(f"{FOLDER}/*"))
    return {file for file in found if file.is_file() and is_signed(file)}


def _pages(conn: sqlite3.Connection, known: KnowledgeBase, progress: Progress) -> Iterator[Page]:
    problems = load_problems(conn, public=True)
    for note in load_notes(conn):
        if note.is_answer:
            answered = [problem for problem in problems if problem.note == note]
            yield Page(_note_path(note), note.title, note, _joined(answered) if answered else None)
    repeated = [one for one in problems if len(one.threads) > 1 and not one.is_answered]
    for done, problem in enumerate(repeated):
        progress("Writing the FAQ", done, len(repeated))
        remedies = problem.remedies(known, public=True)
        if any(remedy.chance >= _ANSWERED_FROM for remedy in remedies):
            yield Page(_path_of(problem.first.key), problem.heading, None, problem, remedies)


def _joined(problems: Sequence[Problem]) -> Problem:
    """One note may answer an error and several questions."""
    threads = [thread for problem in problems for thread in problem.threads]
    threads.sort(key=lambda thread: thread.created_at, reverse=True)
    return replace(problems[0], first=threads[-1], threads=threads)


def _path_of(key: str) -> str:
    """A thread's key has no slug, and is the same in a database that was built anew."""
    return f"{FOLDER}/{sha256(key.encode(errors='replace')).hexdigest()[:12]}.html"


def _note_path(note: Note) -> str:
    """By its name, if any file system and any address can hold that as it is."""
    is_plain = quote(note.name, safe="") == note.name.lower()
    return f"{FOLDER}/note-{note.name}.html" if is_plain else _path_of(note.address)
