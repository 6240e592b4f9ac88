"""An answer as Markdown, for a CI job's summary or a reply to an issue.

Escaping does not stop GitHub from linking `@name`, `#12` or a bare address. Only code does,
so every word that is not ours stands in a code span or a fenced block.
"""

import re
import textwrap
from collections.abc import Iterator
from urllib.parse import quote

from knownfix.cli.terminal import plain, say
from knownfix.extract.quotation import as_blocks
from knownfix.model import wording
from knownfix.model.answer import Answer, Result
from knownfix.model.fix import Fix
from knownfix.model.thread import Block
from knownfix.model.urls import is_web_address

_PROSE_WIDTH = 88
# GitHub's parser stops counting backticks somewhere, and a longer run could close any fence.
_MOST_BACKTICKS = 20
_BACKTICKS = re.compile("`+")


def show_markdown(answer: Answer) -> None:
    """If nothing is offered, nothing is printed: there is nothing worth posting."""
    for paragraph in _paragraphs(answer) if answer.offered else ():
        say(paragraph)
        say()


def _paragraphs(answer: Answer) -> Iterator[str]:
    yield f"## {wording.verdict(answer).removesuffix('.')}"
    yield _fenced(answer.errors[0].line) if answer.errors else wording.SEARCHED_AS_WORDS
    if answer.versions:
        yield f"You have: {_code(wording.listed_versions(answer.versions))}"
    if hidden := wording.hidden_by_filters(answer):
        yield hidden
    for number, result in enumerate(answer.offered, 1):
        yield f"### {number}. {_title(result)}"
        if other := wording.other_error(answer, result):
            yield f"For another of your errors: {_code(other)}"
        yield from _result(result)
    if others := [result for result in answer.results if not result.offered]:
        yield wording.SHARE_WORDS
        yield "\n".join(f"- {_title(result)}" for result in others)


def _title(result: Result) -> str:
    return _link(_code(result.title) or "Untitled", result.url)


def _result(result: Result) -> Iterator[str]:
    folded = wording.counted(len(result.duplicates), "duplicate") if result.duplicates else ""
    match = f"**{wording.MATCHES[result.match].capitalize()}**"
    versions = _code(wording.listed_versions(result.versions))
    yield _dotted(match, _code(result.source), _day(result.created_at), versions, folded)
    if result.line and result.line != result.asked:
        yield f"Theirs: {_code(result.line)}"
    notes = (wording.release_advice(result, _code), wording.worked_in(result))
    yield from (
        _fix(result.reply, " ".join(filter(None, notes))) if result.reply else [wording.NO_FIX]
    )


def _fix(fix: Fix, note: str) -> Iterator[str]:
    heading = _link(f"**{wording.fix_heading(fix)}**", fix.url)
    via = _link("from another thread", fix.via) if fix.via else ""
    yield _dotted(heading, _code(fix.author), _day(fix.created_at), via)
    if note:
        yield note
    yield from (_fenced(_laid_out(block)) for block in as_blocks(fix.text))
    if fix.confirmation:
        yield f"{_link('Confirmed', fix.confirmation_url)}: {_code(fix.confirmation)}"
    if fix.objection:
        warning = _link("**Later reported not to work**", fix.objection_url)
        yield f"{warning}: {_code(fix.objection)}"


def _laid_out(block: Block) -> str:
    """A fenced block does not wrap, so prose is wrapped here. Code never is."""
    lines = block.text.strip("\n").split("\n")
    return "\n".join(lines if block.kind == "code" else map(_wrapped, lines))


def _wrapped(line: str) -> str:
    return textwrap.fill(line, _PROSE_WIDTH, break_long_words=False, break_on_hyphens=False)


def _fenced(text: str) -> str:
    text, fence = _enclosable(text, shortest_fence=3)
    return f"{fence}text\n{text}\n{fence}"


def _code(text: str) -> str:
    text, fence = _enclosable(" ".join(plain(text).split()), shortest_fence=1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def _enclosable(text: str, shortest_fence: int) -> tuple[str, str]:
    """The text as it will be printed, and a fence that nothing in it can close."""
    text = _BACKTICKS.sub(lambda run: run[0][:_MOST_BACKTICKS], plain(text))
    longest = max(map(len, _BACKTICKS.findall(text)), default=0)
    return text, "`" * max(longest + 1, shortest_fence)


def _link(words: str, url: str) -> str:
    if is_web_address(url):
        return f"[{words}]({quote(url, safe='/:?#=&%+,;@~', errors='replace')})"
    return f"{words} in {_code(url)}" if url.strip() else words


def _day(time: str) -> str:
    return time[:10] if re.match(r"\d{4}-\d\d-\d\d", time) else ""


def _dotted(*parts: str) -> str:
    return " · ".join(filter(None, parts))
