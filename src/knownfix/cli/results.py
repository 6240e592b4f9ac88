"""One result in the terminal: in full, in two lines, or as a mention."""

import re
from collections.abc import Iterator
from dataclasses import replace

from knownfix.cli.quoting import INDENT, dotted, fix_evidence, fix_heading, fix_words, indented
from knownfix.cli.screen import cells, clipped, elided, width
from knownfix.cli.terminal import Style, joined, styled
from knownfix.model import wording
from knownfix.model.answer import Answer, Match, Result

_MATCH_COLOURS: dict[Match, Style] = {"same": "green", "similar": "yellow", "related": "dim"}
_LONGEST_LINE = 400
_SHORTEST_TITLE = 24


def card(answer: Answer, place: int, quoted_lines: int | None) -> Iterator[str]:
    """A result with its fix. If the quotation has a limit, its other lines are kept short too."""
    result = answer.results[place]
    room = width() if quoted_lines else _LONGEST_LINE
    yield styled(clipped(f"{place + 1}. {result.title}", room), "bold")
    yield from indented(_about(answer, result, room - len(INDENT)))
    if not (fix := result.reply):
        yield from indented([styled(wording.NO_FIX, "yellow")])
        return
    if fix.via == result.url:  # a duplicate took it from this very thread
        fix = replace(fix, via="")
    notes = (wording.release_advice(result), wording.worked_in(result))
    words = list(fix_words(fix))
    if quoted_lines and len(words) > quoted_lines + 1:
        rest = f"… {len(words) - quoted_lines} more lines at the link, or with --full"
        words[quoted_lines:] = [styled(rest, "bold")]
    evidence = fix_evidence(fix, briefly=bool(quoted_lines))
    yield from indented([*fix_heading(fix, *notes), *words, *evidence])


def _about(answer: Answer, result: Result, room: int) -> Iterator[str]:
    folded = wording.counted(len(result.duplicates), "duplicate") if result.duplicates else ""
    match = styled(wording.MATCHES[result.match], _MATCH_COLOURS[result.match])
    yield dotted(_label(result), match, result.source, result.created_at[:10], folded)
    is_implied = result.reply and result.reply.url.startswith((f"{result.url}#", f"{result.url}/"))
    if not (is_implied or result.is_note):
        yield styled(result.url, "blue")
    other = wording.other_error(answer, result)
    if other:
        label = "For another of your errors: "
        yield joined(styled(label, "red"), elided(other, room - len(label)))
    if result.line and result.line != (result.asked or other):
        line = elided(result.line, 2 * room - len("Theirs: ") - len(INDENT))
        yield joined(styled("Theirs: ", "dim"), _highlighted(line, result.shared_terms))
    if result.shared_terms and not result.line:
        yield styled(clipped(f"Shares: {', '.join(result.shared_terms)}", room), "dim")
    if result.versions:
        yield styled(clipped(f"They had: {wording.listed_versions(result.versions)}", room), "dim")


def summary(number: int, result: Result) -> Iterator[str]:
    state = wording.outcome(result)
    title = clipped(f"{number}. {_title(result)}", width() - len(state) - 3)
    yield dotted(styled(title, "bold"), styled(state, "green" if result.is_fixed else "yellow"))
    yield joined(INDENT, styled(result.url, "blue"))


def mention(result: Result, is_tight: bool) -> Iterator[str]:
    room = width() - cells(result.url) - len(INDENT) - 1
    if is_tight and room < _SHORTEST_TITLE:
        yield joined(INDENT, clipped(_title(result), width() - len(INDENT)))
        yield joined(INDENT, styled(result.url, "blue"))
    else:
        title = clipped(_title(result), room if room >= _SHORTEST_TITLE else width())
        yield joined(INDENT, title, " ", styled(result.url, "blue"))


def _label(result: Result) -> str:
    return styled(wording.PRIVATE, "bold", "red") if result.private else ""


def _title(result: Result) -> str:
    return f"[{wording.PRIVATE}] {result.title}" if result.private else result.title


def _highlighted(line: str, terms: tuple[str, ...]) -> str:
    pieces = re.split(r"(\w+)", line)
    return joined(*(styled(piece, "bold") if piece.lower() in terms else piece for piece in pieces))
