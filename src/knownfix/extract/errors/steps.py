"""The steps of a CI log: where they begin, and what a failed one said last."""

from collections.abc import Sequence

from knownfix.extract.errors.lookalikes import is_harmless
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import COMPLAINT, Rule
from knownfix.extract.errors.rules.summaries import STEP_END
from knownfix.extract.errors.spotting import LONGEST_LINE, Spot

# A step may fail without one word that sounds like failure: "Please commit the generated files".
LAST_WORDS = Rule("other", "", r"^", weight=COMPLAINT + 1.5)

_COMMAND_STARTS = ("$ ", "##[group]Run ", "[Pipeline] sh", "##[section]Starting")
_REACH = 40  # lines above the end of a step
# What wrappers and timers print after the step's own last line.
_EPILOGUE = Pattern(
    r"(?:npm|yarn|info|g?make|at|(?i:done|finished|total|time|real|user|sys))\b",
    r"[\W\d]*$|\S+$|travis_|##\[",
)


def command_rows(lines: Sequence[str]) -> list[int]:
    """The rows at which a CI system announces a command."""
    return [row for row, line in enumerate(lines) if line.startswith(_COMMAND_STARTS)]


def with_last_words(spots: list[Spot], lines: Sequence[str]) -> list[Spot]:
    """The spots, and the last line of each failed step that ends without an error of its own."""
    ends = [spot.row for spot in spots if spot.rule is STEP_END]
    if not ends:
        return spots
    rules = {spot.row: spot.rule for spot in spots}
    added = [spot for end in ends if (spot := _last_words(lines, end, rules))]
    return sorted([*spots, *added], key=lambda spot: spot.row)


def _last_words(lines: Sequence[str], end: int, rules: dict[int, Rule]) -> Spot | None:
    last = None
    for row in range(end - 1, max(end - _REACH, -1), -1):
        line, rule = lines[row][:LONGEST_LINE].strip(), rules.get(row)
        if rule is STEP_END or line.startswith(_COMMAND_STARTS):
            break
        if rule and rule.weight >= LAST_WORDS.weight:
            return None
        if last or rule or _EPILOGUE.match(line) or is_harmless(line):
            continue
        if found := LAST_WORDS.pattern.match(line):
            last = Spot(row, LAST_WORDS, found, line)
    return last
