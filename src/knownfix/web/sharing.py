"""A link that shows a colleague the same answer, and holds nothing of the paste but its error.

The order of threads depends on the whole paste, so the link names the threads themselves.
Each is `THREAD`, or if it was offered `THREAD-MATCH-SIGNATURE-FIX`, and then the other threads
where that fix worked. A note is `n-NOTE`. All but the letters are ids, in hexadecimal.
A capital letter says that it answered another error of the paste.
"""

import re
import sqlite3
from dataclasses import replace

from knownfix.exceptions import InputError
from knownfix.extract.errors import find_errors, mask
from knownfix.model.answer import Answer, Match, Result
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.wording import other_error
from knownfix.notes.lookup import fix_of
from knownfix.privacy import cleaned, public_answer
from knownfix.store.derived.errors import signature_id
from knownfix.store.derived.thread_versions import load_versions
from knownfix.store.moderation.notes import load_notes, note_id
from knownfix.store.queries.listings import duplicates_of, find_fix, load_fix, load_heading
from knownfix.store.queries.signatures import line_in_thread, load_signature
from knownfix.store.threads.loading import find_thread
from knownfix.web.question import MOST_RESULTS, Question

_NO_THREADS = "0"
_MOST_WORDS = 12
_MOST_CHARACTERS = 20_000  # of a question, in which to look for those words
_MOST_SAME_FIXES = 50
_LETTERS: dict[Match, str] = {"same": "s", "similar": "m", "related": "r"}
_MATCHES = {letter: match for match, letter in _LETTERS.items()}
_ID = "[0-7]?[0-9a-f]{1,15}"
_ITEM = re.compile(rf"[nN]-{_ID}|{_ID}(?:-[smrSMR](?:-{_ID}){{2,{_MOST_SAME_FIXES + 2}}})?")


def to_share(conn: sqlite3.Connection, question: Question, answer: Answer) -> Question | None:
    """The question for a link, or `None` if nothing of it can be shared."""
    text = _error_text(conn, answer) if answer.errors else _public_words(question.text, answer)
    seen = ".".join(_item(conn, answer, result) for result in answer.results) or _NO_THREADS
    return replace(question, text=text, seen=seen, error="", have=()) if text else None


def as_seen(conn: sqlite3.Connection, seen: str, answer: Answer) -> tuple[Answer, int]:
    """The answer with a link's threads for its own, and how many of those have gone since."""
    items = [] if seen == _NO_THREADS else seen.split(".")
    if len(items) > MOST_RESULTS or not all(map(_ITEM.fullmatch, items)):
        raise InputError("This link was cut short or changed. Search to see today's answer.")
    results = tuple(filter(None, (_result(conn, item.split("-"), answer) for item in items)))
    return replace(answer, results=results), len(items) - len(results)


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
        *(find_thread(conn, url) for url in result.same_fix[:_MOST_SAME_FIXES]),
    ]
    letter = letter.upper() if other_error(answer, result) else letter
    return "-".join([f"{result.thread_id:x}", letter, *(f"{id_ or 0:x}" for id_ in ids)])


def _result(conn: sqlite3.Connection, parts: list[str], answer: Answer) -> Result | None:
    if parts[0] in ("n", "N"):
        return _note_result(conn, parts, answer)
    if not (heading := load_heading(conn, int(parts[0], 16))):
        return None
    result = Result(**heading._asdict(), score=0, match="related")
    if not parts[1:]:
        return result
    letter, (matched, fix_id, *same_fix) = parts[1], (int(part, 16) for part in parts[2:])
    signature, reply = load_signature(conn, matched), load_fix(conn, heading.thread_id, fix_id)
    line = line_in_thread(conn, matched, heading.thread_id)
    others = (load_heading(conn, thread_id) for thread_id in same_fix)
    return replace(
        result,
        offered=True,
        match=_MATCHES[letter.lower()],
        asked=_asked(answer, letter, line),
        line=line,
        signature=signature.text if signature else "",
        fix=reply if reply and reply.is_known else None,
        suggestion=reply if reply and not reply.is_known else None,
        versions=load_versions(conn, heading.thread_id),
        same_fix=tuple(other.url for other in others if other),
        duplicates=tuple(other.url for other in duplicates_of(conn, heading.thread_id)),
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
        match="same",
        offered=True,
        asked=_asked(answer, letter, note.errors[0]),
        fix=fix_of(note),
    )


def _asked(answer: Answer, letter: str, stored_line: str) -> str:
    """The link does not hold the paste's other errors, so the stored line stands for those."""
    return answer.errors[0].line if answer.errors and letter.islower() else stored_line
