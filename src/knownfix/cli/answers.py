"""An answer, as the terminal shows it: the verdict first, and all of it on one screen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from knownfix.cli.quoting import INDENT, dotted, fix_evidence, fix_heading, fix_words, indented
from knownfix.cli.screen import cells, clipped, free_rows, rows_of, width, wrapped
from knownfix.cli.terminal import Style, joined, say, styled
from knownfix.model import wording
from knownfix.model.answer import Answer, Match, Result, Verdict

_VERDICT_COLOURS: dict[Verdict, Style] = {"fixed": "green", "reported": "yellow", "unknown": "red"}
_MATCH_COLOURS: dict[Match, Style] = {"same": "green", "similar": "yellow", "related": "dim"}
_LONGEST_LINE = 400
_SHORTEST_TITLE = 24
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
    quoted_lines: int | None = None  # of the best fix, if it is cut short
    is_tight: bool = False

    @classmethod
    def whole(cls, answer: Answer) -> "_Layout":
        offered = {at for at, result in enumerate(answer.results) if result.offered}
        return cls(answer, set(range(len(answer.results))), offered)

    def fit(self, rows: int) -> None:
        """Start from the best fix alone, and add what matters next for as long as it fits."""
        results, self.is_tight = self.answer.results, True
        others = sorted(self.shown - self.open)
        offered = sorted(self.open)
        best = sorted(offered, key=lambda at: (not results[at].is_fixed, not results[at].reply))[:1]
        rest = [at for at in offered if at not in best]
        self.shown, self.open = set(best), set(best)

        def fits() -> bool:
            return rows_of(self.lines()) <= rows

        def quote_up_to(most: int) -> None:
            self.quoted_lines = most
            while self.quoted_lines > _FEWEST_QUOTED_LINES and not fits():
                self.quoted_lines -= 1

        def add(places: list[int], to: set[int]) -> bool:
            for place in places:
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
        answer = self.answer
        yield from _opening(answer, self.is_tight)
        listed = [(at, result) for at, result in enumerate(answer.results) if at in self.shown]
        is_cut = len(listed) < len(answer.results)
        was_open = True
        for at, result in listed:
            if not result.offered:
                continue
            if was_open or at in self.open:
                yield ""
            if was_open := at in self.open:
                yield from self._card(at + 1, result)
            else:
                is_cut |= result.reply is not None
                yield from _summary(at + 1, result)
        if others := [result for _, result in listed if not result.offered]:
            yield ""
            yield styled(wording.SHARE_WORDS, "dim")
            yield from (line for result in others for line in _mention(result, self.is_tight))
        if is_cut:
            yield styled("--full shows the rest.", "dim")

    def _card(self, number: int, result: Result) -> Iterator[str]:
        room = width() if self.is_tight else _LONGEST_LINE
        yield styled(clipped(f"{number}. {result.title}", room), "bold")
        yield from indented(_about(self.answer, result, room - len(INDENT)))
        if not (fix := result.reply):
            yield from indented([styled(wording.NO_FIX, "yellow")])
            return
        fix = (
            replace(fix, via="") if fix.via == result.url else fix
        )  # a duplicate took it from here
        notes = (wording.release_advice(result), wording.worked_in(result))
        words = list(fix_words(fix))
        if self.quoted_lines and len(words) > self.quoted_lines + 1:
            rest = f"… {len(words) - self.quoted_lines} more lines at the link, or with --full"
            words[self.quoted_lines :] = [styled(rest, "bold")]
        evidence = fix_evidence(fix, briefly=self.is_tight)
        yield from indented([*fix_heading(fix, *notes), *words, *evidence])


def _opening(answer: Answer, is_tight: bool) -> Iterator[str]:
    yield styled(wording.verdict(answer), "bold", _VERDICT_COLOURS[answer.verdict])
    if answer.errors:
        line = answer.errors[0].line
        shown = clipped(line, 2 * width() - len("Error: ")) if is_tight else line
        yield joined(styled("Error: ", "dim"), styled(shown, "bold"))
    else:
        yield styled(wording.SEARCHED_AS_WORDS, "dim")
    if answer.versions and answer.offered:
        yield styled(
            clipped(f"You have: {wording.listed_versions(answer.versions)}", width()), "dim"
        )
    yield from (styled(line, "yellow") for line in wrapped(wording.hidden_by_filters(answer), 0))


def _about(answer: Answer, result: Result, room: int) -> Iterator[str]:
    folded = wording.counted(len(result.duplicates), "duplicate") if result.duplicates else ""
    match = styled(wording.MATCHES[result.match], _MATCH_COLOURS[result.match])
    yield dotted(match, result.source, result.created_at[:10], folded)
    is_implied = result.reply and result.reply.url.startswith((f"{result.url}#", f"{result.url}/"))
    if not (is_implied or result.is_note):
        yield styled(result.url, "blue")
    other = wording.other_error(answer, result)
    if other:
        label = "For another of your errors: "
        yield joined(styled(label, "red"), clipped(other, room - len(label)))
    if result.line and result.line != (result.asked or other):
        line = clipped(result.line, 2 * room - len("Theirs: ") - len(INDENT))
        yield joined(styled("Theirs: ", "dim"), _highlighted(line, result.shared_terms))
    if result.shared_terms and not result.line:
        yield styled(clipped(f"Shares: {', '.join(result.shared_terms)}", room), "dim")
    if result.versions:
        yield styled(clipped(f"They had: {wording.listed_versions(result.versions)}", room), "dim")


def _summary(number: int, result: Result) -> Iterator[str]:
    state = wording.outcome(result)
    title = clipped(f"{number}. {result.title}", width() - len(state) - 3)
    yield dotted(styled(title, "bold"), styled(state, "green" if result.is_fixed else "yellow"))
    yield joined(INDENT, styled(result.url, "blue"))


def _mention(result: Result, is_tight: bool) -> Iterator[str]:
    room = width() - cells(result.url) - len(INDENT) - 1
    if is_tight and room < _SHORTEST_TITLE:
        yield joined(INDENT, clipped(result.title, width() - len(INDENT)))
        yield joined(INDENT, styled(result.url, "blue"))
    else:
        title = clipped(result.title, room if room >= _SHORTEST_TITLE else width())
        yield joined(INDENT, title, " ", styled(result.url, "blue"))


def _highlighted(line: str, terms: tuple[str, ...]) -> str:
    pieces = re.split(r"(\w+)", line)
    return joined(*(styled(piece, "bold") if piece.lower() in terms else piece for piece in pieces))
