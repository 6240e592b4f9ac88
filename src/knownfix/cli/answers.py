"""An answer, as the terminal shows it."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Iterator

from knownfix.cli.terminal import Style, joined, plain, say, styled
from knownfix.extract.quotation import as_blocks
from knownfix.model.answer import Answer, Match, Result
from knownfix.model.fix import Fix
from knownfix.model.thread import Block
from knownfix.model.wording import (
    EVIDENCE,
    MATCHES,
    NO_FIX,
    SEARCHED_AS_WORDS,
    caveat,
    counted,
    other_error,
)

_WIDEST = 100
_LONGEST_LINE = 400
_INDENT = "   "
_MATCH_COLOURS: dict[Match, Style] = {"same": "green", "similar": "yellow", "related": "dim"}


def show_answer(answer: Answer) -> None:
    if answer.errors:
        say(joined(styled("Error: ", "bold", "red"), styled(answer.errors[0].line, "bold")))
    else:
        say(styled(SEARCHED_AS_WORDS, "dim"))
    if note := caveat(answer):
        say(styled(note, "yellow"))
    for number, result in enumerate(answer.results, 1):
        say()
        say(styled(f"{number}. {result.title}", "bold"))
        say_indented(_result_lines(result, other_error(answer, result)))


def not_indexed(threads: int) -> str:
    waiting = f"{counted(threads, 'thread')} not indexed yet"
    return f"{waiting}: if no add or sync is running, run `knownfix index`."


def fix_lines(fix: Fix) -> Iterator[str]:
    """A fix with its evidence, its words and its link."""
    is_guess = fix.evidence == "suggested"
    heading = styled(f"Fix: {EVIDENCE[fix.evidence]}", "bold", "yellow" if is_guess else "green")
    yield dotted(heading, styled(fix.author, "dim"), styled(fix.created_at[:10], "dim"))
    bar = styled("│ ", "yellow" if is_guess else "green")
    for block in as_blocks(fix.text):
        margin = "" if block.kind == "code" else bar  # which would be copied with a command
        yield from (joined(margin, line) for line in block_lines([block]))
    yield styled(fix.url, "blue")
    if fix.via:
        yield joined(styled("From another thread: ", "dim"), styled(fix.via, "blue"))
    if fix.confirmation:
        yield from (styled(line, "dim") for line in _wrapped(f"Confirmed: “{fix.confirmation}”"))
    if fix.objection:
        warning = f"Later reported not to work: “{fix.objection}”"
        yield from (styled(line, "red") for line in _wrapped(warning))
        yield styled(fix.objection_url, "blue")


def block_lines(blocks: Iterable[Block]) -> Iterator[str]:
    """Prose is wrapped to the window. Code never is, so that it can be copied."""
    for block in blocks:
        lines = block.text.strip("\n").split("\n")
        if block.kind == "code":
            yield from (styled(f"    {line}", "cyan") for line in lines)
        elif block.kind == "quote":
            yield from (styled(f"> {part}", "dim") for line in lines for part in _wrapped(line))
        else:
            yield from (part for line in lines for part in _wrapped(line))


def dotted(*parts: str) -> str:
    return joined(*parts, between=styled(" · ", "dim"))


def say_indented(lines: Iterable[str]) -> None:
    for line in lines:
        say(joined(_INDENT, line))


def _result_lines(result: Result, other: str) -> Iterator[str]:
    folded = counted(len(result.duplicates), "duplicate") if result.duplicates else ""
    match = styled(MATCHES[result.match], _MATCH_COLOURS[result.match])
    yield dotted(match, result.source, result.created_at[:10], folded)
    yield styled(result.url, "blue")
    if other:
        yield joined(styled("For another of your errors: ", "red"), other)
    if result.line:
        yield joined(styled("Matched: ", "dim"), _highlighted(result.line, result.shared_terms))
    if result.shared_terms and result.match != "same":
        yield styled(f"Shares: {', '.join(result.shared_terms)}", "dim")
    yield from fix_lines(result.fix) if result.fix else [styled(NO_FIX, "yellow")]


def _highlighted(line: str, terms: tuple[str, ...]) -> str:
    shown = line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]}…"
    pieces = re.split(r"(\w+)", shown)
    return joined(*(styled(piece, "bold") if piece.lower() in terms else piece for piece in pieces))


def _wrapped(line: str) -> list[str]:
    width = max(min(shutil.get_terminal_size().columns, _WIDEST) - 6, 20)
    return textwrap.wrap(plain(line), width, break_long_words=False, break_on_hyphens=False)
