"""Take off what a logger prints before each message: level, time, process, thread and place."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from knownfix.extract.errors.pattern import Pattern

Level = Literal["error", "warning", "info"]

_LEVELS = "ERROR|FATAL|CRITICAL|SEVERE|WARNING|WARN|INFO|DEBUG|TRACE|NOTICE|CRIT|ERRO|ERR|FATA"
_LEVEL_BY_LETTER: dict[str, Level] = {**dict.fromkeys("EFCS", "error"), "W": "warning"}

_BRACKETS = r"\[(?!Errno|WinError)(?>(?:[^\[\]]|\[[^\]]{0,40}\]){0,120})\]"
_PARENTHESES = r"\((?>(?:[^()]|\([^()]{0,40}\)){1,200})\)"
_TIME = (
    r"(?:\d{1,4}[-/.:]\d\d(?>(?:[-/.:,T+]\d+)*)Z?|[A-Z][a-z]{2} +\d\d?,?(?= \d)|[AP]M|UTC)(?!\w)"
)
_PLACE = r"[\w./<>-]+:\d+"
_NAME = r"[\w.:$/-]++"
# Before the level, anything but ordinary words; a word counts if a separator sets it off.
_BEFORE = (
    rf"(?:(?:{_BRACKETS}|{_PARENTHESES}|{_TIME}|[-|]|\{{\S+\}}|[A-Z],|{_NAME}(?= +[-|] )"
    rf"|(?!(?:{_LEVELS})\b)(?:[A-Z]{{2,8}}(?= )|(?=[A-Za-z_./-]*+[\d:]\S){_NAME}|\d+(?= )))"
    r":?\s*+){0,9}?(?:[a-z]+\.(?=[A-Z]+: ))?"
)
_LEVEL = (
    rf"(?:(?P<word>{_LEVELS})\b(?!\.)"
    rf"|\[(?:[\d:/.]+:|(?:{_TIME} ?){{0,2}}) *(?P<bracketed>(?i:{_LEVELS}))"
    r"(?:[ :/][^\]]{0,80})?\]"
    r"|(?P<letter>[IWEF])(?:\d{4} (?=\d\d:)| (?=[\w./-]+:\d+\])"
    r"|(?<=\d [IWEF]) [\w.-]+ *:(?= )"
    r"|/[\w.-]+ ?(?:\( *\d+\))?(?::|- ))"
    rf"|\[(?P<boxed>[IWEF])\d{{0,4}} (?={_TIME}|{_PLACE})[^\]]{{1,100}}\])"
)
_AFTER = (
    rf"(?>(?:\s*+(?:\d+#\d+: (?:\*\d+)?|{_BRACKETS}|{_PARENTHESES}(?![:,])|{_TIME}"
    rf"|{_PLACE}(?:\]|:(?=  | @)|(?=\t))"
    rf"|\d+(?= +(?:-|\[|{_PLACE}\]))|(?:-+|\|)(?= )|:[\w.:]+:(?=[^:])|:"
    rf"|{_NAME}(?= ++(?:[-|:] |\[-\]))(?<!:)|[a-z]\w*(?>(?:(?:\.|::)\w+)+)(?:(?<=::)|(?= \[))"
    r"|[a-z]\w*(?>(?:::\w+)+):(?= ))){0,12})\s?"
)
_PREFIX = Pattern(rf" {{0,8}}(?P<before>{_BEFORE}){_LEVEL}(?P<after>{_AFTER})")
# A level of one letter comes with a place ("a.cc:9]"), unless it is the E of an error.
LEVEL_CUES = frozenset([*_LEVELS.lower().encode().split(b"|"), b"e", b"LOCATION"])
_HAS_LEVEL = Pattern(
    _LEVELS,
    r"\[(?:[Ee]rr|[Ww]arn|[Ii]nfo|[Dd]ebug|[Ff]atal|[Cc]rit|[IWEF][ \d])",
    r"\b[IWEF](?:\d{4} |/\w+ ?[(:-]| \S+ *:)",
)
# "LLVM ERROR:" and "FOUND 1 ERROR" are a tool's own words.
_OWN_LABEL = Pattern(r" *(?:[A-Z]+[ :]*|[A-Za-z]+(?: |::)[A-Z]+: *|[A-Z]+ \d+ [A-Z]+ )$")
_LONGEST_PREFIX = 160
# Any other tag is a prefix if the neighbouring lines share it.
_TAG = Pattern(r"(?:\[[A-Za-z][^\]]{0,60}\]:? |\(\w[^()]{0,60}\) |(?:[a-z][\w.-]{1,40}+ *+)?\| )")
NO_DIGITS = str.maketrans("", "", "0123456789")


class Record(NamedTuple):
    """What the logger said of a line."""

    level: Level
    prefix: str


def without_loggers(
    lines: Sequence[str], cues: Mapping[int, frozenset[bytes]]
) -> tuple[list[str], dict[int, Record]]:
    """The lines less their loggers' prefixes, and what those said, by row."""
    messages, records = _without_shared_tags(lines), {}
    for row, words in cues.items():
        if not LEVEL_CUES.isdisjoint(words) and (record := _record(messages[row])):
            records[row] = record
            messages[row] = messages[row][len(record.prefix) :]
    return messages, records


def _record(line: str) -> Record | None:
    if not _HAS_LEVEL.search(line[:_LONGEST_PREFIX]):  # the long pattern is slow to compile
        return None
    found = _PREFIX.match(line[: 3 * _LONGEST_PREFIX])
    if not found or (found["word"] and _OWN_LABEL.match(found[0])):
        return None
    level = found["word"] or found["bracketed"] or found["letter"] or found["boxed"]
    return Record(_LEVEL_BY_LETTER.get(level[0].upper(), "info"), found[0])


def _without_shared_tags(lines: Sequence[str]) -> list[str]:
    messages = list(lines)
    rows = [row for row, line in enumerate(lines) if line.startswith(("[", "(")) or "| " in line]
    tags = {row: tag[0] for row in rows if (tag := _TAG.match(lines[row]))}
    shapes = {row: tag.translate(NO_DIGITS) for row, tag in tags.items()}
    plain = {
        shape for shape in {*shapes.values()} if not (_HAS_LEVEL.search(shape) or "FAIL" in shape)
    }
    for row, shape in shapes.items():
        if shape in plain and shape in (shapes.get(row - 1), shapes.get(row + 1)):
            messages[row] = lines[row][len(tags[row]) :]
    return messages
