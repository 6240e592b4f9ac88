"""An answer as Markdown, for a CI job's summary. Every word that is not ours is set as code."""

import re
import textwrap
from collections.abc import Iterator

from knownfix.cli.terminal import say
from knownfix.extract.quotation import as_blocks
from knownfix.markup.output import code, fenced, link
from knownfix.model import wording
from knownfix.model.answer import Answer, Result
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.thread import Block
from knownfix.privacy import public_answer

_PROSE_WIDTH = 88


def show_markdown(answer: Answer) -> None:
    """If nothing is offered, nothing is printed: there is nothing worth posting."""
    answer = public_answer(answer)
    for paragraph in _paragraphs(answer) if answer.offered else ():
        say(paragraph)
        say()


def _paragraphs(answer: Answer) -> Iterator[str]:
    yield f"## {wording.verdict(answer).removesuffix('.')}"
    yield fenced(answer.errors[0].line) if answer.errors else wording.SEARCHED_AS_WORDS
    if answer.versions:
        yield f"You have: {code(wording.listed_versions(answer.versions))}"
    if hidden := wording.hidden_by_filters(answer):
        yield hidden
    for number, result in enumerate(answer.offered, 1):
        yield f"### {number}. {_title(result)}"
        if other := wording.other_error(answer, result):
            yield f"For another of your errors: {code(other)}"
        yield from _result(result)
    if others := [result for result in answer.results if not result.offered]:
        yield wording.SHARE_WORDS
        yield "\n".join(f"- {_title(result)}" for result in others)


def _title(result: Result) -> str:
    return link(code(result.title) or "Untitled", result.url)


def _result(result: Result) -> Iterator[str]:
    folded = wording.counted(len(result.duplicates), "duplicate") if result.duplicates else ""
    match = f"**{wording.MATCHES[result.match].capitalize()}**"
    versions = code(wording.listed_versions(result.versions))
    yield _dotted(match, code(result.source), _day(result.created_at), versions, folded)
    if result.line and result.line != result.asked:
        yield f"Theirs: {code(result.line)}"
    notes = (wording.release_advice(result, code), wording.worked_in(result))
    yield from (
        _fix(result.reply, " ".join(filter(None, notes))) if result.reply else [wording.NO_FIX]
    )


def _fix(fix: Fix, note: str) -> Iterator[str]:
    is_title_enough = fix.url.startswith(NOTE_SCHEME)
    heading = link(f"**{wording.fix_heading(fix)}**", "" if is_title_enough else fix.url)
    via = link("from another thread", fix.via) if fix.via else ""
    yield _dotted(heading, code(fix.author), _day(fix.created_at), via)
    if note:
        yield note
    yield from (fenced(_laid_out(block)) for block in as_blocks(fix.text))
    if fix.confirmation:
        yield f"{link('Confirmed', fix.confirmation_url)}: {code(fix.confirmation)}"
    if fix.objection:
        warning = link("**Later reported not to work**", fix.objection_url)
        yield f"{warning}: {code(fix.objection)}"


def _laid_out(block: Block) -> str:
    """A fenced block does not wrap, so prose is wrapped here. Code never is."""
    lines = block.text.strip("\n").split("\n")
    return "\n".join(lines if block.kind == "code" else map(_wrapped, lines))


def _wrapped(line: str) -> str:
    return textwrap.fill(line, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)


def _day(time: str) -> str:
    return time[:10] if re.match(r"\d{4}-\d\d-\d\d", time) else ""


def _dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))
