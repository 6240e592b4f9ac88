"""An answer, as the terminal shows it: the verdict first, and all of it on one screen."""

from collections.abc import Iterator
from dataclasses import dataclass

from knownfix.cli.results import card, mention, summary
from knownfix.cli.screen import clipped, elided, free_rows, rows_of, width, wrapped
from knownfix.cli.terminal import Style, joined, say, styled
from knownfix.extract.errors import locale_advice
from knownfix.model import wording
from knownfix.model.answer import Answer, Result, Verdict

_VERDICT_COLOURS: dict[Verdict, Style] = {"fixed": "green", "reported": "yellow", "unknown": "red"}
_FEWEST_QUOTED_LINES = 3
# So much of the best fix comes before the mention of the runners-up, and the rest after.
_AMPLE_QUOTED_LINES = 8
_RUNNERS_UP = 2


def show_answer(answer: Answer, *, in_full: bool = False, rows_taken: int = 0) -> None:
    rows = None if in_full else free_rows()
    layout = _Layout.whole(answer)
    if rows is not None and rows_of(layout.lines()) > rows - rows_taken:
        layout.fit(rows - rows_taken)
    for line in layout.lines():
        say(line)


def not_indexed(threads: int) -> str:
    waiting = f"{wording.counted(threads, 'thread')} not indexed yet"
    return f"{waiting}: if no add or sync is running, run `knownfix index`."


@dataclass(slots=True)
class _Layout:
    """How much of an answer is shown. Results go by their place in it."""

    answer: Answer
    shown: set[int]
    open: set[int]  # those that show their fix; the others are a line or two
    quoted_lines: int | None = None  # the most of a fix, once the window is too small

    @classmethod
    def whole(cls, answer: Answer) -> "_Layout":
        offered = {at for at, result in enumerate(answer.results) if result.offered}
        return cls(answer, set(range(len(answer.results))), offered)

    def fit(self, rows: int) -> None:
        """Start from the first thread and the best fix, and add what matters next while it fits."""
        results = self.answer.results
        others = sorted(self.shown - self.open)
        offered = sorted(self.open)
        leading = [at for at in offered if at <= _RUNNERS_UP or results[at].is_fixed]
        best = sorted(leading, key=lambda at: _claim_on_room(self.answer, results[at]))[:1]
        self.shown, self.open = {*offered[:1], *best}, set(best)
        rest = [at for at in offered if at not in best]

        def fits() -> bool:
            return rows_of(self.lines()) <= rows

        def quote_up_to(most: int) -> None:
            self.quoted_lines = most
            while self.quoted_lines > _FEWEST_QUOTED_LINES and not fits():
                self.quoted_lines -= 1

        def add(places: list[int], to: set[int]) -> bool:
            for place in [place for place in places if place not in to]:
                to.add(place)
                if not fits():
                    to.remove(place)
                    return False
            return True

        quote_up_to(_AMPLE_QUOTED_LINES)
        has_room = add(rest[:_RUNNERS_UP], self.shown)
        quote_up_to(rows)
        if has_room and add(rest[_RUNNERS_UP:], self.shown):
            add([at for at in rest if results[at].reply], self.open)
            add(others, self.shown)

    def lines(self) -> Iterator[str]:
        answer, is_tight = self.answer, self.quoted_lines is not None
        yield from _opening(answer, is_tight)
        listed = [(at, result) for at, result in enumerate(answer.results) if at in self.shown]
        is_cut = len(listed) < len(answer.results)
        was_open = True
        for at, result in listed:
            if not result.offered:
                continue
            if was_open or at in self.open:
                yield ""
            if was_open := at in self.open:
                yield from card(answer, at, self.quoted_lines)
            else:
                is_cut |= result.reply is not None
                yield from summary(at + 1, result)
        if others := [result for _, result in listed if not result.offered]:
            yield ""
            yield styled(wording.SHARE_WORDS, "dim")
            yield from (line for result in others for line in mention(result, is_tight))
        if is_cut:
            yield styled("--full shows the rest.", "dim")


def _claim_on_room(answer: Answer, result: Result) -> tuple[bool, bool, bool]:
    """Lowest for the result to show in full: a fix, or else a reply to the first error."""
    return not result.is_fixed, bool(wording.other_error(answer, result)), not result.reply


def _opening(answer: Answer, is_tight: bool) -> Iterator[str]:
    yield styled(wording.verdict(answer), "bold", _VERDICT_COLOURS[answer.verdict])
    if answer.errors:
        line = answer.errors[0].line
        shown = elided(line, 2 * width() - len("Error: ")) if is_tight else line
        yield joined(styled("Error: ", "dim"), styled(shown, "bold"))
    else:
        yield styled(wording.SEARCHED_AS_WORDS, "dim")
    if answer.versions and answer.offered:
        yield styled(
            clipped(f"You have: {wording.listed_versions(answer.versions)}", width()), "dim"
        )
    advice = "" if answer.offered else locale_advice(answer.errors)
    for note in (wording.hidden_by_filters(answer), advice):
        yield from (styled(line, "yellow") for line in wrapped(note, margin=0))
