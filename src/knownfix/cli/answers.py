"""An answer, as the terminal shows it: the headline, the remedies, and then the threads."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from knownfix.cli import quoting
from knownfix.cli.quoting import INDENT, dotted, indented
from knownfix.cli.screen import cells, clipped, elided, free_rows, rows_of, width, wrapped
from knownfix.cli.terminal import Style, joined, say, styled
from knownfix.extract.errors import locale_advice
from knownfix.extract.quotation import as_blocks
from knownfix.model import wording
from knownfix.model.answer import Advice, Answer, Result, Verdict
from knownfix.model.urls import is_web_address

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
    label = dotted(_private(advice), quoting.fix_heading(advice))
    heading, agreement = joined(styled(f"{number}. ", "bold"), label), wording.agreement(advice)
    if cells(dotted(heading, agreement)) <= width() or not agreement:
        yield dotted(heading, agreement)
    else:
        yield from (heading, joined(INDENT, agreement))


def _remedy(answer: Answer, advice: Advice, is_tight: bool) -> Iterator[str]:
    room = width() - len(INDENT) if is_tight else _LONGEST_LINE
    yield from _differences(answer, advice, 2 * (width() - len(INDENT)) if is_tight else room)
    yield from quoting.release_lines(advice)
    yield from quoting.fix_words(advice)
    yield from quoting.reactions(advice, briefly=is_tight)
    byline = dotted(styled(_source(advice), "dim"), *quoting.byline(advice))
    yield dotted(clipped(advice.title, max(room - cells(byline) - 3, _SHORTEST_TITLE)), byline)
    yield from quoting.link_lines(advice)


def _preview(answer: Answer, advice: Advice, rows: int) -> Iterator[str]:
    """How its quotation begins."""
    yield from _differences(answer, advice, width() - len(INDENT))
    shown: list[str] = []
    for block in as_blocks(advice.text):
        lines, room = quoting.quoted_lines(advice, block), rows - len(shown)
        if len(lines) > room:
            shown += [] if block.kind == "code" else lines[:room]
            is_in_prose = shown and shown[-1].startswith(quoting.bar(advice))
            shown.append(joined(shown.pop() if is_in_prose else quoting.bar(advice), "…"))
            break
        shown += lines
    yield from shown


def _differences(answer: Answer, advice: Advice, room: int) -> Iterator[str]:
    for label, line in wording.differences(answer, advice):
        text = f"{label}: {elided(line, room - len(label) - 2)}"
        for at, row in enumerate(wrapped(text, len(INDENT))):
            is_labelled = at == 0 and row.startswith(label)
            yield joined(styled(label, "dim"), row.removeprefix(label)) if is_labelled else row


def _threads(results: Sequence[Result]) -> Iterator[str]:
    """A line each, or two where the addresses would leave no room for the titles."""
    columns = max(shutil.get_terminal_size().columns, width()) - len(INDENT)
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
    """Only where the address does not tell, as a mail's id does not."""
    return "" if is_web_address(found.url) else clipped(found.source, _SHORTEST_TITLE)


def _private(found: Advice | Result) -> str:
    return styled(wording.PRIVATE, "bold", "red") if found.private else ""
