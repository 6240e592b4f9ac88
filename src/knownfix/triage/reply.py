"""A reply that a maintainer can post as it is. It is written only when the answer is sure."""

from collections.abc import Iterator

from knownfix.extract.quotation import as_blocks
from knownfix.markup.output import code, fenced, link, prose, quoted
from knownfix.model import wording
from knownfix.model.answer import Answer, Result
from knownfix.model.fix import Fix
from knownfix.model.urls import is_web_address
from knownfix.privacy import public_answer
from knownfix.triage.reuse import carries_over

LAST_SENTENCE = "Could you try that, and tell us whether it helps?"

_LONGEST_ECHO = 120


def sure_result(answer: Answer) -> Result | None:
    """The first result, if its fix is safe to post."""
    best = answer.offered[0] if answer.offered else None
    if (
        not (best and best.fix and best.is_fixed)
        or best.match != "same"
        or best.release.endswith("installed")
    ):
        return None
    is_main_error = not wording.other_error(answer, best)
    is_settled = best.fix.evidence in ("note", "moderator") or carries_over(best, best.fix)
    return best if is_main_error and is_settled else None


def draft_reply(answer: Answer) -> str:
    """Markdown, or nothing when unsure."""
    answer = public_answer(answer)
    result = sure_result(answer)
    if not (result and result.fix):
        return ""
    paragraphs = (_from_note if result.is_note else _from_thread)(result, result.fix)
    return "\n\n".join(filter(None, [*paragraphs, LAST_SENTENCE]))


def _from_note(result: Result, note: Fix) -> Iterator[str]:
    from knownfix.triage.note_text import postable  # its parser is slow to import

    yield f"Thanks for the report! {_their_error(result)} is one that we know."
    yield postable(note.text)
    source = f"Source: {link('our note on it', note.url)}." if is_web_address(note.url) else ""
    yield " ".join(filter(None, [source, wording.release_advice(result, code)]))


def _from_thread(result: Result, fix: Fix) -> Iterator[str]:
    other = link("another thread", result.url)
    yield f"Thanks for the report! {_their_error(result)} also came up in {other}."
    yield "Your cause may be another, but this is what fixed it there:"
    yield _quoted(fix.text)
    author = f", by {code(fix.author)}" if fix.author else ""
    source = f"Source: {link(wording.EVIDENCE[fix.evidence], fix.url)}{author}."
    notes = (source, wording.release_advice(result, code), wording.worked_in(result))
    yield " ".join(filter(None, notes))


def _their_error(result: Result) -> str:
    """A long line is mostly a path, or the asker's own sentence around the error."""
    return f"The error {code(result.asked)}" if len(result.asked) <= _LONGEST_ECHO else "This error"


def _quoted(text: str) -> str:
    blocks = [
        fenced(block.text.strip("\n")) if block.kind == "code" else prose(block.text.strip())
        for block in as_blocks(text)
    ]
    return quoted("\n\n".join(blocks))
