"""The first draft of a note, from what the database knows of an error or a question."""

import json
import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from knownfix.exceptions import InputError
from knownfix.extract.errors import clean_text, find_errors
from knownfix.extract.notes import Entry, is_too_broad, tidied
from knownfix.knowledge_base import KnowledgeBase
from knownfix.model import wording
from knownfix.model.answer import MOST_ADVICE, Advice, Answer
from knownfix.model.error import Error
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.urls import is_web_address
from knownfix.sources.notes import LONGEST_VALUE, draft_mark, too_broad
from knownfix.store.notes import SeenError, commonest_errors

_WORDS_IN_TITLE, _WORDS_IN_NAME = 12, 7

_MASK = re.compile(r"<(?:name|n|tmp|id|time|host|addr|hash)>")
_WILDCARD = re.compile(r"(?<![\w*])\*(?!\*)")  # not the star of `char*` or `make: ***`
_QUESTION = re.compile(r"(?i).{1,300}\?|(?:how|what|why|where|which) .{1,300}")
_MOST_WORDINGS = 5


@dataclass(frozen=True, slots=True)
class NoteDraft:
    name: str
    text: str
    fixes: int
    threads: int
    known_fixes: int  # that its threads have
    rivals: list[str]  # the names of the notes that answer it already


def draft_note(conn: sqlite3.Connection, known: KnowledgeBase, given: str) -> NoteDraft:
    """`given` is an error, a pattern, a log or a question."""
    answer = known.similar(given)
    is_question = not answer.errors and bool(_QUESTION.fullmatch(given.strip()))
    if is_question:
        example, errors = tidied(given), []
        remedies = _remedies([known.similar(example, public=True)])
        threads = sum(not result.is_note for result in answer.offered)
    else:
        example = _example(conn, given, answer.errors)
        entry = Entry(example)
        errors = [e for e in commonest_errors(conn, entry.words) if entry.fits(e.line, e.signature)]
        remedies = _remedies_for(entry, errors, known)
        threads = len({error.thread_id for error in errors})
    fixes = remedies[:MOST_ADVICE]
    words = _WILDCARD.sub("…", example).split()
    title = " ".join(words[:_WORDS_IN_TITLE]).rstrip(".:,")
    settings, body = list(_front_matter(title, example, is_question, fixes)), list(_body(fixes))
    would_answer = any(fix.is_known for fix in fixes)  # in the maintainers' name
    marks = [draft_mark("\n".join(settings + body))] if would_answer else []
    return NoteDraft(
        name="-".join(re.findall(r"[^\W_]+", example.lower())[:_WORDS_IN_NAME])[:60],
        text="\n".join(settings + marks + body) + "\n",
        fixes=len(fixes),
        threads=threads,
        known_fixes=len({error.fix_id for error in errors} - {None}),
        rivals=[r.url.removeprefix(NOTE_SCHEME) for r in answer.results if r.is_note],
    )


def _remedies_for(entry: Entry, errors: Sequence[SeenError], known: KnowledgeBase) -> list[Advice]:
    """The remedies of its commonest wordings, less those that are for other errors."""
    lines = {error.signature: error.line for error in errors}
    answers = [known.similar(line, public=True) for line in islice(lines.values(), _MOST_WORDINGS)]
    # Advice names the signatures that it is for. With none, it is for its whole thread.
    return [
        one
        for one in _remedies(answers)
        if entry.fits(one.line, "?") and (not one.signatures or lines.keys() & one.signatures)
    ]


def _remedies(answers: Sequence[Answer]) -> list[Advice]:
    """Each once, the likeliest first. A note is published, so give public answers."""
    found = (one for answer in answers for one in answer.advice if one.evidence != "note")
    by_url: dict[str, Advice] = {}
    for one in sorted(found, key=lambda one: -one.chance):
        if not (one.objection or one.history):
            by_url.setdefault(one.url, one)
    return list(by_url.values())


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


def _front_matter(
    title: str, example: str, is_question: bool, fixes: Sequence[Fix]
) -> Iterator[str]:
    yield "---"
    yield f"title: {_quoted(title)}"
    if is_question:
        yield "questions:  # add the other ways in which people ask it"
    else:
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
