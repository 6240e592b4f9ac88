"""Find the steps of a CI log: where they begin, which failed, and what those printed last."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from knownfix.extract.errors.candidates import Candidate
from knownfix.extract.errors.cleanup import straighten
from knownfix.extract.errors.context import is_frame
from knownfix.extract.errors.lookalikes import is_harmless
from knownfix.extract.errors.matcher import LONGEST_LINE, RuleMatch
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.general import LAST_WORDS
from knownfix.extract.errors.rules.rule import HINT, SYMPTOM, Rule
from knownfix.extract.errors.rules.summaries import CUT_SHORT, STEP_END
from knownfix.extract.errors.rules.vocabulary import has_trouble
from knownfix.extract.errors.signatures import is_verdict

# A step may fail for what elsewhere does no harm: a warning, or a formatter's diff.
_FINDING = Rule(
    "lint",
    "",
    r"^(?:\S+\.\w+[:(]\d[\d:,.()-]*+ +(?=[^\s(])|\d+:\d+(?:-\d+:\d+)?\s+(?=[A-Za-z⚠])"
    r"|(?=.*\bline \d+, col(?:umn)? \d|warning: |\* checking .* WARNING$|diff --git |--- \S+\.\w))",
    strength=SYMPTOM,
    signature="{rest}",
)

_GITHUB_STEP = "##[group]Run "
_QUOTED_COMMAND = 'The command "'
_COMMAND_STARTS = (
    *("$ ", _GITHUB_STEP, "[Pipeline] sh", "##[section]Starting"),
    *("##[warning]Attempt ", _QUOTED_COMMAND),  # what a retry outlived does no harm
    *("#!/bin/bash -eo", "#!/bin/sh -eo"),  # CircleCI
)
_OUTCOME = Pattern(r"\" (?:failed and )?exited with \d+(?: during .{0,40})?\.$")
_LONGEST_COMMAND = 60  # lines
_REACH = 40  # lines above the end of a step, not counting those of a diff
_LONGEST_DIFF = 500
CLOSING_LINES = 8
_REQUEST = Pattern(r"(?i)\b(?:please|should)\b")
# What wrappers and timers print after the step's own last line.
_EPILOGUE = Pattern(
    r"(?:npm|yarn|info|g?make|at|from|(?i:done|finished|total|time|real|user|sys|elapsed|raise))\b",
    r"[\W\d]*$|\S+$|\S+:\d+:in |\S+@\S+ \S+ /",
    r"travis_|##\[|section_end|Cleaning up|Uploading artifacts",
    r"\(?(?:To \w+|See|Run|Try|Use|Visit|For (?:more|further)|Randomized with|Ran)\b",
    r".*`--fix`|[-=_*]{3}",
)

ENDINGS = (STEP_END, CUT_SHORT)
_LONGEST_PASTE = 200  # lines


def command_rows(lines: Sequence[str]) -> list[int]:
    """The rows at which a CI system announces a command, or another try at one."""
    rows = [row for row, line in enumerate(lines) if line.startswith(_COMMAND_STARTS)]
    # A script may announce commands of its own with "$ ", as Yarn does. They begin no step.
    if any(lines[row].startswith(_GITHUB_STEP) for row in rows):
        return [row for row in rows if not lines[row].startswith("$ ")]
    commands: list[int] = []
    places: dict[str, int] = {}  # of the commands since Travis last gave its verdict on one
    for row in rows:
        line = lines[row].rstrip()
        if line.startswith(_QUOTED_COMMAND) and "Retrying" not in line:
            named = "$ " + _OUTCOME.sub("", line.removeprefix(_QUOTED_COMMAND))
            del commands[places.get(named.rstrip(), len(commands)) + 1 :]
            places.clear()
        else:
            places[line] = len(commands)
            commands.append(row)
    return commands


def with_last_words(matches: list[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    """The matches, and the last word of each failed step that ends without an error of its own."""
    ends = [match.row for match in matches if match.rule is STEP_END]
    if not ends:
        return matches
    by_row = {match.row: match for match in matches}
    for end in ends:
        output_end = _start_of_quoted_command(lines, end)
        for row in range(output_end, end):
            by_row.pop(row, None)
        if match := _last_words(lines, output_end, by_row):
            by_row[match.row] = match
    return [by_row[row] for row in sorted(by_row)]


def _start_of_quoted_command(lines: Sequence[str], end: int) -> int:
    """Travis repeats a failed script, which may have many lines, in the verdict on it."""
    rows = range(end, max(end - _LONGEST_COMMAND, -1), -1) if '" ' in lines[end] else ()
    return next((row for row in rows if lines[row].startswith(_QUOTED_COMMAND)), end)


def _last_words(lines: Sequence[str], end: int, by_row: dict[int, RuleMatch]) -> RuleMatch | None:
    """The first finding near the end, or the last complaint, the first warning, the last line."""
    said = []
    for row, line in _lines_above(lines, end):
        rule = by_row[row].rule if row in by_row else None
        if rule is STEP_END:
            break
        if (rule and rule.is_summary) or is_verdict(line) or is_frame(line):
            continue
        if rule and not rule.is_guess:
            return None
        said.append((row, line))
    grave = [(row, line) for row, line in said if not is_harmless(line)]
    if finding := _first_fit(_FINDING, reversed(grave)):
        return finding
    grave = [(row, line) for row, line in grave if not _EPILOGUE.match(line)]
    for row, line in grave[:CLOSING_LINES]:
        complains = has_trouble(line) or _REQUEST.search(line)
        if complains and "warnings" not in line:  # or else those are the reason
            if row in by_row and by_row[row].rule.strength != HINT:
                return by_row[row]
            return _first_fit(LAST_WORDS, [(row, line)])
    return _first_fit(_FINDING, reversed(said)) or _first_fit(LAST_WORDS, grave)


def _first_fit(rule: Rule, said: Iterable[tuple[int, str]]) -> RuleMatch | None:
    for row, line in said:
        if found := rule.pattern.match(straighten(line)):
            return RuleMatch(row, rule, found, line)
    return None


def _lines_above(lines: Sequence[str], end: int) -> Iterator[tuple[int, str]]:
    reach = _REACH
    for row in range(end - 1, max(end - _LONGEST_DIFF, -1), -1):
        reach -= not lines[row].startswith(("+", "-", "@@"))
        if not reach or lines[row].startswith(_COMMAND_STARTS):
            return
        yield row, lines[row][:LONGEST_LINE].strip()


class CiSteps:
    """Answers, for a row of the text, what happened after it."""

    def __init__(self, candidates: Sequence[Candidate], commands: Sequence[int], rows: int) -> None:
        summaries = [candidate for candidate in candidates if candidate.rule.is_summary]
        self._ends = [candidate.last_row for candidate in candidates if candidate.rule in ENDINGS]
        self._summaries = [summary.message_end for summary in summaries]
        self._test_summaries = [s.message_end for s in summaries if s.rule.kind == "test"]
        self._commands = commands
        self.has_failed = bool(self._ends)
        self.is_job = self.has_failed or rows > _LONGEST_PASTE
        self._rows = rows

    def end_after(self, row: int) -> int:
        """Where the next step fails, or else where the text ends."""
        return self._next(self._ends, row)

    def summary_after(self, row: int) -> int:
        """Where a tool next says that it has failed, or else where the text ends."""
        return self._next(self._summaries, row)

    def has_test_summary(self, row: int, end: int) -> bool:
        return self._next(self._test_summaries, row) < end

    def closes_a_failed_step(self, row: int) -> bool:
        return bisect_right(self._ends, row) < bisect_right(self._ends, row + CLOSING_LINES)

    def is_in_a_failed_step(self, row: int) -> bool:
        """A paste is one step, which failed."""
        return not self.is_cleaning_up(row) and self.is_one_step(row, self.end_after(row))

    def has_failed_before(self, row: int) -> bool:
        return bool(self._ends) and row > self._ends[0]

    def is_cleaning_up(self, row: int) -> bool:
        """Whether the last failed step is over."""
        return bool(self._ends) and row > self._ends[-1]

    def is_one_step(self, row: int, later: int) -> bool:
        """Whether no step fails and no command begins in between. A paste is one step."""
        if not self._ends:
            return True
        commands = bisect_left(self._commands, later) - bisect_right(self._commands, row)
        return commands <= 0 and later <= self.end_after(row)

    def _next(self, rows: Sequence[int], row: int) -> int:
        place = bisect_left(rows, row)
        return rows[place] if place < len(rows) else max(self._rows, row)


def is_suspect(candidate: Candidate, steps: CiSteps) -> bool:
    """Whether it stands in a step that failed. What a job went on from did not fail it."""
    return not candidate.rule.is_summary and steps.is_in_a_failed_step(candidate.row)
