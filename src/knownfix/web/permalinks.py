"""A link that shows a colleague the same answer, and holds nothing of the paste but its error.

The answer depends on the whole paste, so the link names its threads and remedies themselves.
A thread is `THREAD`, or if it was offered `THREAD-MATCH-SIGNATURE-FIX`. A note is `n-NOTE`.
A remedy is `w-FLAGS-TEXT-CONFIRMATION-SIGNATURE`, and then its threads, each doubled, plus 1 if it
was confirmed there. All but the letters are ids or hashes, in hexadecimal.
A capital letter says that it answered another error of the paste.
"""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from zlib import crc32

from knownfix.exceptions import InputError
from knownfix.extract.errors import find_errors, mask
from knownfix.model.answer import MOST_ADVICE, Advice, Answer, Match, Result
from knownfix.model.dates import moment
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.urls import without_slug
from knownfix.model.wording import other_error
from knownfix.privacy import cleaned, public_answer
from knownfix.search.notes import advice_of, fix_of
from knownfix.store.derived import signature_id
from knownfix.store.notes import load_notes, note_id
from knownfix.store.passages import load_passages, load_quotation
from knownfix.store.queries.candidates import load_duplicates
from knownfix.store.queries.pages import (
    find_fix,
    line_in_thread,
    load_fix,
    load_heading,
    load_signature,
)
from knownfix.store.threads import find_thread

MOST_RESULTS = 100  # of an answer on the site
CUT_SHORT = "This link was cut short or changed. Search to see today's answer."

_NO_THREADS = "0"
_MOST_WORDS = 12
_MOST_CHARACTERS = 20_000  # of a question, in which to look for those words
_MOST_THREADS = 50  # of a remedy
_LIKELY, _OTHER_NAME, _HISTORY = 1, 2, 4
_LETTERS: dict[Match, str] = {"same": "s", "similar": "m", "related": "r"}
_MATCHES = {letter: match for match, letter in _LETTERS.items()}
_ID = "[0-7]?[0-9a-f]{1,15}"
_ITEM = re.compile(
    rf"[nN]-{_ID}|{_ID}(?:-[smrSMR](?:-{_ID}){{2,{_MOST_THREADS + 2}}})?"
    rf"|[wW](?:-{_ID}){{5,{_MOST_THREADS + 4}}}"
)


def to_share(conn: sqlite3.Connection, asked: str, answer: Answer) -> tuple[str, str]:
    """A link's `text` and `seen`. The text is empty if nothing of it can be shared."""
    text = _error_text(conn, answer) if answer.errors else _public_words(asked, answer)
    items = [_item(conn, answer, result) for result in answer.results]
    items += [_advice_item(conn, answer, one) for one in answer.advice if one.evidence != "note"]
    return text, ".".join(items) or _NO_THREADS


def as_seen(conn: sqlite3.Connection, seen: str, answer: Answer, before: str) -> tuple[Answer, int]:
    """The answer as a link has it, and how many of the link's threads and remedies have gone."""
    items = [] if seen == _NO_THREADS else seen.split(".")
    if len(items) > MOST_RESULTS + MOST_ADVICE or not all(map(_ITEM.fullmatch, items)):
        raise InputError(CUT_SHORT)
    threads = [item.split("-") for item in items if item[0] not in "wW"]
    remedies = [item.split("-") for item in items if item[0] in "wW"][:MOST_ADVICE]
    as_of = moment(before) if before else ""
    results = tuple(filter(None, (_result(conn, parts, answer, as_of) for parts in threads)))
    quoted = [*filter(None, (_advice(conn, parts, answer) for parts in remedies))]
    notes = [advice_of(result) for result in results if result.is_note]
    shown = replace(answer, results=results, advice=(*notes, *quoted)[:MOST_ADVICE])
    return shown, len(items) - len(results) - len(quoted)


def _error_text(conn: sqlite3.Connection, answer: Answer) -> str:
    """Links get logged and passed around. A mask can hide what showed a word to be a secret."""
    error = answer.errors[0]
    line = cleaned(error.line)
    signature = cleaned(error.signature if line == error.line else mask(line))
    if load_signature(conn, signature_id(signature)):
        return signature
    # A signature has lost its label, and without one may not read as an error.
    return signature if find_errors(signature) else f"error: {signature}"


def _public_words(text: str, answer: Answer) -> str:
    """Those words of a question that its threads have too."""
    results = public_answer(answer).results
    public = " ".join(" ".join([result.title, *result.shared_terms]) for result in results)
    known = set(re.findall(r"\w+", public.lower()))
    asked = re.findall(r"\w+", cleaned(text[:_MOST_CHARACTERS]))
    words = dict.fromkeys(word for word in asked if word.lower() in known)
    return " ".join(list(words)[:_MOST_WORDS])


def _item(conn: sqlite3.Connection, answer: Answer, result: Result) -> str:
    if result.is_note:
        name = result.url.removeprefix(NOTE_SCHEME)
        return f"{'N' if other_error(answer, result) else 'n'}-{note_id(name):x}"
    if not result.offered:
        return f"{result.thread_id:x}"
    letter = _LETTERS[result.match]
    ids = [
        result.signature and signature_id(result.signature),
        result.reply and find_fix(conn, result.thread_id, result.reply.url),
    ]
    letter = letter.upper() if other_error(answer, result) else letter
    return "-".join([f"{result.thread_id:x}", letter, *(f"{id_ or 0:x}" for id_ in ids)])


def _advice_item(conn: sqlite3.Connection, answer: Answer, advice: Advice) -> str:
    """A quotation is named by a hash, as its row may hold other words after the next sync."""
    threads = [(url, find_thread(conn, url) or 0) for url in advice.threads[:_MOST_THREADS]]
    matched = (r.signature for r in answer.results if r.line == advice.line)
    signature = next(matched, "") or "".join(e.signature for e in find_errors(advice.line)[:1])
    ids = [
        _LIKELY * advice.likely | _OTHER_NAME * advice.other_name | _HISTORY * advice.history,
        _hash(advice.url, advice.text),
        _hash(advice.confirmation_url),
        signature_id(signature) if signature else 0,
        *(2 * thread_id + (url in advice.confirmed_in) for url, thread_id in threads),
    ]
    return "-".join(["W" if other_error(answer, advice) else "w", *(f"{id_:x}" for id_ in ids)])


def _advice(conn: sqlite3.Connection, parts: list[str], answer: Answer) -> Advice | None:
    flags, words, confirmation, matched, *marked = (int(part, 16) for part in parts[1:])
    headings = {one: heading for one in marked if (heading := load_heading(conn, one // 2))}
    quotations = _quotations(conn, [marked[0] // 2] if marked[0] in headings else [])
    if not (fix := next((one for one in quotations if _hash(one.url, one.text) == words), None)):
        return None
    first, confirming = headings[marked[0]], [one for at, one in headings.items() if at % 2]
    if _hash(fix.confirmation_url) != confirmation:  # somebody vouched for it in another thread
        for other in _quotations(conn, [thread.thread_id for thread in confirming]):
            if other.is_known and _hash(url := other.confirmation_url or other.url) == confirmation:
                fix = replace(fix, evidence="confirmed", confidence=other.confidence)
                fix = replace(fix, confirmation=other.confirmation, confirmation_url=url)
    line = line_in_thread(conn, matched, first.thread_id)
    return Advice(
        **asdict(fix),
        chance=0,
        threads=tuple(thread.url for thread in headings.values()),
        confirmed_in=tuple(thread.url for thread in confirming),
        title=first.title,
        source=first.source,
        asked=_asked(answer, parts[0], line),
        line=line,
        likely=bool(flags & _LIKELY),
        other_name=bool(flags & _OTHER_NAME),
        history=bool(flags & _HISTORY),
    )


def _quotations(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> Iterator[Fix]:
    return (Fix(**load_quotation(conn, one.passage_id)) for one in load_passages(conn, thread_ids))


def _hash(url: str, text: str = "") -> int:
    return crc32((without_slug(url) + text).encode(errors="replace"))


def _result(
    conn: sqlite3.Connection, parts: list[str], answer: Answer, as_of: str
) -> Result | None:
    if parts[0] in ("n", "N"):
        return _note_result(conn, parts, answer)
    if not (heading := load_heading(conn, int(parts[0], 16))):
        return None
    result = Result(**heading._asdict(), score=0, match="related")
    if not parts[1:]:
        return result
    letter, (matched, fix_id, *_) = parts[1], (int(part, 16) for part in parts[2:])
    signature, reply = load_signature(conn, matched), load_fix(conn, heading.thread_id, fix_id)
    line = line_in_thread(conn, matched, heading.thread_id)
    return replace(
        result,
        offered=True,
        match=_MATCHES[letter.lower()],
        asked=_asked(answer, letter, line),
        line=line,
        signature=signature.text if signature else "",
        fix=reply if reply and reply.is_known else None,
        suggestion=reply if reply and not reply.is_known else None,
        duplicates=load_duplicates(conn, heading.thread_id, as_of),
    )


def _note_result(conn: sqlite3.Connection, parts: list[str], answer: Answer) -> Result | None:
    letter, wanted = parts[0], int(parts[1], 16)
    note = next((note for note in load_notes(conn) if note_id(note.name) == wanted), None)
    if not (note and note.is_answer):
        return None
    return Result(
        thread_id=0,
        url=note.address,
        title=note.title,
        source=note.source,
        created_at="",
        score=0,
        match="same" if answer.errors else "related",
        offered=True,
        asked=_asked(answer, letter, note.examples[0]) if answer.errors else "",
        fix=fix_of(note),
    )


def _asked(answer: Answer, letter: str, stored_line: str) -> str:
    """The link does not hold the paste's other errors, so the stored line stands for those."""
    return answer.errors[0].line if answer.errors and letter.islower() else stored_line
