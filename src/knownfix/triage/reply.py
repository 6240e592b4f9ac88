"""A reply that a maintainer can post as it is. It is written only when the answer is sure."""

from collections.abc import Iterator

from knownfix.extract.quotation import as_blocks
from knownfix.markup.as_markdown import code, fenced, link, prose
from knownfix.model import wording
from knownfix.model.answer import Answer, Result
from knownfix.model.fix import Fix
from knownfix.search.installed import is_installed

# A reply goes out in the project's name, so it needs more than a result that is merely offered.
SURE_FROM = 0.5


def sure_result(answer: Answer) -> Result | None:
    """The result whose fix is safe to post, if there is one."""
    return next(filter(_is_sure, answer.offered), None)


def draft_reply(answer: Answer) -> str:
    """Markdown, or nothing when unsure."""
    result = sure_result(answer)
    return "\n\n".join(_paragraphs(result, result.fix)) if result and result.fix else ""


def _is_sure(result: Result) -> bool:
    is_their_error = result.match == "same" and result.chance >= SURE_FROM
    return is_their_error and result.is_fixed and not is_installed(result)


def _paragraphs(result: Result, fix: Fix) -> Iterator[str]:
    earlier = link("an earlier thread", result.url)
    yield f"Thanks for the report! The error {code(result.asked)} also came up in {earlier}."
    yield "This change fixed it:" if fix.evidence == "merged" else "This is what fixed it there:"
    yield _quoted(fix.text)
    notes = (_evidence(fix), wording.release_advice(result, code), wording.worked_in(result))
    yield " ".join(filter(None, notes))
    yield "Could you try that, and tell us whether it helps?"


def _quoted(text: str) -> str:
    blocks = [
        fenced(block.text.strip("\n")) if block.kind == "code" else prose(block.text.strip())
        for block in as_blocks(text)
    ]
    return "\n".join(f"> {line}".rstrip() for line in "\n\n".join(blocks).split("\n"))


def _evidence(fix: Fix) -> str:
    author = f", by {code(fix.author)}" if fix.author else ""
    return f"Source: {link(wording.EVIDENCE[fix.evidence], fix.url)}{author}."
