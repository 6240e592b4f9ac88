"""The first draft of a note, from what the database knows of an error."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from knownfix.exceptions import InputError
from knownfix.extract.errors import clean_text, find_errors
from knownfix.extract.notes import Entry, Notebook, is_too_broad, tidied
from knownfix.model import wording
from knownfix.model.answer import Answer
from knownfix.model.error import Error
from knownfix.model.fix import Fix
from knownfix.model.note import Note
from knownfix.model.urls import is_web_address
from knownfix.privacy import Privacy
from knownfix.sources.notes import LONGEST_VALUE, draft_mark, too_broad
from knownfix.store.notes import commonest_errors
from knownfix.store.queries.pages import load_remedies, load_signature
from knownfix.store.queries.privacy import private_thread_ids
from knownfix.store.threads import find_thread

_WORDS_IN_TITLE, _WORDS_IN_NAME = 12, 7

_MASK = re.compile(r"<(?:name|n|tmp|id|time|host|addr|hash)>")
_WILDCARD = re.compile(r"(?<![\w*])\*(?!\*)")  # not the star of `char*` or `make: ***`
_MOST_FIXES = 3
_MOST_SIGNATURES = 200


@dataclass(frozen=True, slots=True)
class NoteDraft:
    name: str
    text: str
    fixes: int
    threads: int
    unquoted: int  # how many other known fixes its threads have


def draft_note(conn: sqlite3.Connection, given: str, answer: Answer) -> NoteDraft:
    """`given` is an error, a pattern or a log, and `answer` is what a lookup made of it."""
    example = _example(conn, given, answer.errors)
    notebook = Notebook([Note(name="", title="", errors=(example,))])
    errors = [
        error
        for error in commonest_errors(conn, Entry(example).words)
        if notebook.note_of(error.line, error.signature)
    ]
    found = _best_fixes(conn, list(dict.fromkeys(error.signature_id for error in errors)), answer)
    fixes, unquoted = found[:_MOST_FIXES], sum(fix.is_known for fix in found[_MOST_FIXES:])
    words = _WILDCARD.sub("…", example).split()
    title = " ".join(words[:_WORDS_IN_TITLE]).rstrip(".:,")
    name = "-".join(re.findall(r"[^\W_]+", example.lower())[:_WORDS_IN_NAME])[:60]
    settings, body = list(_front_matter(title, example, fixes)), list(_body(fixes))
    would_answer = any(fix.is_known for fix in fixes)  # in the maintainers' name
    marks = [draft_mark("\n".join(settings + body))] if would_answer else []
    lines = settings + marks + body
    threads = len({error.thread_id for error in errors})
    return NoteDraft(name, "\n".join(lines) + "\n", len(fixes), threads, unquoted)


def _example(conn: sqlite3.Connection, given: str, errors: Sequence[Error]) -> str:
    """A pattern as it was typed; else the error's family, if that has others; else the error."""
    line = tidied(clean_text(given))
    if is_one_line := "\n" not in given.strip():
        # A message is often given without the label that makes it an error.
        errors = [] if _WILDCARD.search(line) else errors or find_errors(f"error: {line}")
    if errors:
        line = next(_wordings(conn, errors[0]))
    elif not is_one_line:
        raise InputError("No error line found in that text: give just the line.")
    line = _MASK.sub("*", line)
    if len(line) > LONGEST_VALUE:
        line = line[:LONGEST_VALUE].rpartition(" ")[0]
    if is_too_broad(line):
        raise InputError(f"{too_broad(line, 'nearly any error')}.")
    return line


def _wordings(conn: sqlite3.Connection, error: Error) -> Iterator[str]:
    """The patterns that match the error, broadest first."""
    family = _MASK.sub("*", error.family)
    relatives = commonest_errors(conn, Entry(family).words) if not is_too_broad(family) else []
    is_shared = any(r.family == error.family and r.signature != error.signature for r in relatives)
    for pattern in (*[family] * is_shared, _MASK.sub("*", error.signature)):
        if not is_too_broad(pattern) and Entry(pattern).fits(error.line, "?"):
            yield pattern
    yield tidied(error.line).removeprefix("error: ")


def _best_fixes(
    conn: sqlite3.Connection, signature_ids: Sequence[int], answer: Answer
) -> list[Fix]:
    """Known fixes before suggestions: first the lookup's, then those of the commonest wordings."""
    found = [(r.thread_id, r.reply) for r in answer.offered if r.reply and not r.is_note]
    for signature_id in signature_ids[:_MOST_SIGNATURES]:
        if signature := load_signature(conn, signature_id):
            found += [(remedy.thread_id, remedy.fix) for remedy in load_remedies(conn, signature)]
    private = set(private_thread_ids(conn))  # a note is published
    each_once = {
        fix.url: fix
        for thread_id, fix in found
        if not fix.objection
        and private.isdisjoint((thread_id, find_thread(conn, fix.via or fix.url)))
    }.values()
    known = [fix for fix in each_once if fix.is_known]
    return Privacy(conn).public(known or list(each_once))


def _front_matter(title: str, example: str, fixes: Sequence[Fix]) -> Iterator[str]:
    yield "---"
    yield f"title: {_quoted(title)}"
    yield "errors:  # example lines, in which * stands for anything"
    yield f"  - {_quoted(example)}"
    release = next((fix.fixed_in for fix in fixes if fix.fixed_in), "1.2")
    yield f"# fixed_in: {_quoted(release)}"
    yield "# url: https://example.org/more-about-it"
    yield "---"


def _body(fixes: Sequence[Fix]) -> Iterator[str]:
    """Only known fixes become the note's text. Suggestions go into comments."""
    yield "<!-- Write the answer here, in Markdown. Comments such as this are not shown. -->"
    for fix in fixes:
        credit = f"{wording.fix_heading(fix)}, by {fix.author or 'someone'}: {fix.url}"
        if not fix.is_known:
            yield _comment(f"{credit}\n\n{fix.text}")
            continue
        yield f"{_comment(credit)}\n\n{fix.text}"
        if is_web_address(fix.url):
            yield f"\n(From <{fix.url}>)"


def _comment(text: str) -> str:
    return f"\n<!-- {text.replace('-->', '-- >')} -->"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
