"""An answer as Markdown, for a CI job's summary. Every word that is not ours is set as code."""

import re
import textwrap
from collections.abc import Iterator

from knownfix.cli.terminal import say
from knownfix.extract.quotation import as_blocks
from knownfix.markup.output import code, fenced, link
from knownfix.model import wording
from knownfix.model.answer import Advice, Answer, Result
from knownfix.model.thread import Block
from knownfix.privacy import public_answer

_PROSE_WIDTH = 88


def show_markdown(answer: Answer) -> None:
    """If the verdict is `unknown`, nothing is printed: there is nothing worth posting."""
    answer = public_answer(answer)
    for paragraph in _paragraphs(answer) if answer.verdict != "unknown" else ():
        say(paragraph)
        say()


def _paragraphs(answer: Answer) -> Iterator[str]:
    yield f"## {wording.headline(answer).removesuffix('.')}"
    yield fenced(answer.errors[0].line) if answer.errors else wording.SEARCHED_AS_WORDS
    if answer.versions:
        yield f"You have: {code(wording.listed_versions(answer.versions))}"
    if hidden := wording.hidden_by_filters(answer):
        yield hidden
    for number, advice in enumerate(answer.advice, 1):
        yield f"### {number}. {_dotted(wording.fix_heading(advice), wording.agreement(advice))}"
        yield from _remedy(answer, advice)
    for heading, offered in ((wording.MATCHING, True), (wording.SHARE_WORDS, False)):
        if results := [r for r in answer.results if r.offered == offered and not r.is_note]:
            yield heading
            yield "\n".join(map(_thread, results))


def _remedy(answer: Answer, advice: Advice) -> Iterator[str]:
    yield from (f"{label}: {code(line)}" for label, line in wording.differences(answer, advice))
    if release := wording.release_advice(advice, code):
        yield release
    yield from (fenced(_laid_out(block)) for block in as_blocks(advice.text))
    if advice.confirmation:
        yield f"{link(wording.CONFIRMED, advice.confirmation_url)}: {code(advice.confirmation)}"
    if advice.objection:
        yield f"{link(f'**{wording.OBJECTED}**', advice.objection_url)}: {code(advice.objection)}"
    via = link("from another thread", advice.via) if advice.via else ""
    byline = code(advice.source), code(advice.author), _day(advice.created_at)
    yield _dotted(f"From {_title(advice)}", *byline, via)


def _thread(result: Result) -> str:
    facts = [code(result.source), _day(result.created_at), wording.outcome(result)] * result.offered
    return f"- {_dotted(_title(result), *facts)}"


def _title(found: Advice | Result) -> str:
    return link(code(found.title) or "Untitled", found.url)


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
