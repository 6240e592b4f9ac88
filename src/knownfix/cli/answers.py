"""An answer as the terminal shows it: the headline, the remedies, and then the threads."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from knownfix.cli.terminal import (
    Style,
    cells,
    clipped,
    elided,
    free_rows,
    joined,
    rows_of,
    say,
    styled,
    width,
    wrapped,
)
from knownfix.extract.errors import locale_advice
from knownfix.extract.quotation import as_blocks
from knownfix.model import wording
from knownfix.model.answer import Advice, Answer, Result, Verdict
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.thread import Block
from knownfix.model.urls import is_web_address

_INDENT = "   "

_VERDICT_COLOURS: dict[Verdict, Style] = {"fixed": "green", "reported": "yellow", "unknown": "red"}
_LONGEST_LINE = 400
_SHORTEST_TITLE = 30
_MOST_PREVIEW_ROWS = 6


def show_answer(answer: Answer, *, in_full: bool = False, rows_taken: int = 0) -> None:
    rows = None if in_full else free_rows()
    threads = [result for result in answer.results if not result.is_note]
    layout = _Layout(answer, threads, len(answer.advice), len(answer.advice), len(threads))
    if rows is not None and rows_of(layout.lines()) > rows - rows_taken:
        layout = layout.fitted(rows - rows_taken)
    for line in layout.lines():
        say(line)


def not_indexed(threads: int) -> str:
    waiting = f"{wording.counted(threads, 'thread')} not indexed yet"
    return f"{waiting}: if no add or sync is running, run `knownfix index`."


def fix_lines(fix: Fix) -> Iterator[str]:
    """A thread's own fix, with its evidence, its words and its link."""
    yield dotted(_fix_heading(fix), *_byline(fix))
    yield from (*_release_lines(fix), *_fix_words(fix), *_reactions(fix), *_link_lines(fix))


def block_lines(blocks: Iterable[Block]) -> Iterator[str]:
    """Prose is wrapped to the window. Code never is, so that it can be copied."""
    for block in blocks:
        lines = block.text.strip("\n").split("\n")
        if block.kind == "code":
            yield from (styled(f"    {line}", "cyan") for line in lines)
        elif block.kind == "quote":
            yield from (styled(f"> {part}", "dim") for line in lines for part in wrapped(line))
        else:
            yield from (part for line in lines for part in wrapped(line))


def dotted(*parts: str) -> str:
    return joined(*parts, between=styled(" · ", "dim"))


def indented(lines: Iterable[str]) -> list[str]:
    return [joined(_INDENT, line) for line in lines]


@dataclass(frozen=True, slots=True)
class _Layout:
    """How much of an answer is shown. The first remedy is always whole, and code is never cut."""

    answer: Answer
    threads: Sequence[Result]
    remedies: int
    whole_remedies: int
    listed_threads: int
    preview_rows: int = 1  # of the quotation of a remedy that is not whole
    is_tight: bool = False  # all but the quotations is kept short

    def fitted(self, rows: int) -> "_Layout":
        """Start from the first remedy, or else thread, and add what matters next while it fits."""
        first = min(self.remedies, 1)
        layout = _Layout(self.answer, self.threads, first, first, 1 - first, is_tight=True)
        most = {
            "remedies": self.remedies,
            "whole_remedies": self.remedies,
            "preview_rows": _MOST_PREVIEW_ROWS,
            "listed_threads": self.listed_threads,
        }
        for name, limit in most.items():
            for count in range(getattr(layout, name) + 1, limit + 1):
                larger = replace(layout, **{name: count})  # type: ignore[arg-type]
                if rows_of(larger.lines()) > rows:
                    break
                layout = larger
        return layout

    def lines(self) -> Iterator[str]:
        answer, listed = self.answer, self.threads[: self.listed_threads]
        yield from _opening(answer, self.is_tight)
        for at, advice in enumerate(answer.advice[: self.remedies]):
            yield ""
            yield from _heading(at + 1, advice)
            if at < self.whole_remedies:
                yield from indented(_remedy(answer, advice, self.is_tight))
            else:
                yield from indented(_preview(answer, advice, self.preview_rows))
        for heading, offered in ((wording.MATCHING, True), (wording.SHARE_WORDS, False)):
            if results := [result for result in listed if result.offered == offered]:
                yield from ("", styled(heading, "dim"))
                yield from indented(_threads(results))
        remedies = len(answer.advice) - min(self.remedies, self.whole_remedies)
        threads = len(self.threads) - len(listed)
        rest = [
            f"{wording.counted(remedies, 'more remedy', 'more remedies')} in full" * bool(remedies),
            wording.counted(threads, "more thread" if listed else "thread") * bool(threads),
        ]
        if any(rest):
            yield styled(f"--full shows {' and '.join(filter(None, rest))}.", "dim")


def _opening(answer: Answer, is_tight: bool) -> Iterator[str]:
    colour = _VERDICT_COLOURS[answer.verdict]
    yield from (styled(line, "bold", colour) for line in wrapped(wording.headline(answer), 0))
    if answer.errors:
        line = answer.errors[0].line
        shown = elided(line, 2 * width() - len("Error: ")) if is_tight else line
        yield joined(styled("Error: ", "dim"), styled(shown, "bold"))
    else:
        yield styled(wording.SEARCHED_AS_WORDS, "dim")
    is_found = answer.verdict != "unknown"
    if answer.versions and is_found:
        versions = wording.listed_versions(answer.versions)
        yield styled(clipped(f"You have: {versions}", width()), "dim")
    for note in (
        wording.hidden_by_filters(answer),
        "" if is_found else locale_advice(answer.errors),
    ):
        yield from (styled(line, "yellow") for line in wrapped(note, margin=0))


def _heading(number: int, advice: Advice) -> Iterator[str]:
    label = dotted(_private(advice), _fix_heading(advice))
    heading, agreement = joined(styled(f"{number}. ", "bold"), label), wording.agreement(advice)
    if cells(dotted(heading, agreement)) <= width() or not agreement:
        yield dotted(heading, agreement)
    else:
        yield from (heading, joined(_INDENT, agreement))


def _remedy(answer: Answer, advice: Advice, is_tight: bool) -> Iterator[str]:
    room = width() - len(_INDENT) if is_tight else _LONGEST_LINE
    yield from _differences(answer, advice, 2 * (width() - len(_INDENT)) if is_tight else room)
    yield from _release_lines(advice)
    yield from _fix_words(advice)
    yield from _reactions(advice, briefly=is_tight)
    credit = dotted(styled(_source(advice), "dim"), *_byline(advice))
    yield dotted(clipped(advice.title, max(room - cells(credit) - 3, _SHORTEST_TITLE)), credit)
    yield from _link_lines(advice)


def _preview(answer: Answer, advice: Advice, rows: int) -> Iterator[str]:
    """The first rows of a remedy's quotation."""
    yield from _differences(answer, advice, width() - len(_INDENT))
    shown: list[str] = []
    for block in as_blocks(advice.text):
        lines, room = _quoted_lines(advice, block), rows - len(shown)
        if len(lines) > room:
            shown += [] if block.kind == "code" else lines[:room]
            is_in_prose = shown and shown[-1].startswith(_bar(advice))
            shown.append(joined(shown.pop() if is_in_prose else _bar(advice), "…"))
            break
        shown += lines
    yield from shown


def _differences(answer: Answer, advice: Advice, room: int) -> Iterator[str]:
    for label, line in wording.differences(answer, advice):
        text = f"{label}: {elided(line, room - len(label) - 2)}"
        for at, row in enumerate(wrapped(text, len(_INDENT))):
            is_labelled = at == 0 and row.startswith(label)
            yield joined(styled(label, "dim"), row.removeprefix(label)) if is_labelled else row


def _threads(results: Sequence[Result]) -> Iterator[str]:
    """A line each, or two where the addresses would leave no room for the titles."""
    columns = max(shutil.get_terminal_size().columns, width()) - len(_INDENT)
    rooms = [columns - cells(_thread(result, "x")) + 1 for result in results]
    beside = [room - cells(result.url) - 1 for result, room in zip(results, rooms, strict=True)]
    is_wide = all(
        room >= min(_SHORTEST_TITLE, cells(result.title))
        for result, room in zip(results, beside, strict=True)
    )
    for result, room in zip(results, beside if is_wide else rooms, strict=True):
        line, url = _thread(result, clipped(result.title, room)), styled(result.url, "blue")
        yield from [joined(line, " ", url)] if is_wide else [line, joined("  ", url)]


def _thread(result: Result, title: str) -> str:
    facts = [_source(result), result.created_at[:10], wording.outcome(result)] * result.offered
    return dotted(_private(result), title, *(styled(fact, "dim") for fact in facts))


def _source(found: Advice | Result) -> str:
    """The source's name, where the address does not show it, as with a mail's id."""
    return "" if is_web_address(found.url) else clipped(found.source, _SHORTEST_TITLE)


def _private(found: Advice | Result) -> str:
    return styled(wording.PRIVATE, "bold", "red") if found.private else ""


def _fix_heading(fix: Fix) -> str:
    return styled(wording.fix_heading(fix), "bold", _colour(fix))


def _byline(fix: Fix) -> list[str]:
    return [styled(part, "dim") for part in (clipped(fix.author, 20), fix.created_at[:10])]


def _release_lines(fix: Fix) -> Iterator[str]:
    return (styled(line, "bold") for line in wrapped(wording.release_advice(fix)))


def _fix_words(fix: Fix) -> Iterator[str]:
    return (line for block in as_blocks(fix.text) for line in _quoted_lines(fix, block))


def _quoted_lines(fix: Fix, block: Block) -> list[str]:
    margin = "" if block.kind == "code" else _bar(fix)  # which would be copied with a command
    return [joined(margin, line) for line in block_lines([block])]


def _bar(fix: Fix) -> str:
    return styled("│ ", _colour(fix))


def _reactions(fix: Fix, *, briefly: bool = False) -> Iterator[str]:
    """The words of whoever said that it worked, or that it did not."""

    def quoted(label: str, words: str) -> list[str]:
        room = width() - len(_INDENT) - len(label) - 4
        return [f"{label}: “{clipped(words, room)}”"] if briefly else wrapped(f"{label}: “{words}”")

    if fix.confirmation:
        yield from (styled(line, "dim") for line in quoted(wording.CONFIRMED, fix.confirmation))
    if fix.objection:
        yield from (styled(line, "red") for line in quoted(wording.OBJECTED, fix.objection))
        yield styled(fix.objection_url, "blue")


def _link_lines(fix: Fix) -> Iterator[str]:
    if not fix.url.startswith(NOTE_SCHEME):  # nothing opens that
        yield styled(fix.url, "blue")
    if fix.via:
        yield joined(styled("From another thread: ", "dim"), styled(fix.via, "blue"))


def _colour(fix: Fix) -> Style:
    return "green" if wording.is_fix(fix) else "yellow"
