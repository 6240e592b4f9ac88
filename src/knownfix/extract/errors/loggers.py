"""Take off what a logger prints before each message: level, time, process, thread and place."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from knownfix.extract.errors.pattern import Pattern

Level = Literal["error", "warning", "info"]

_LEVELS = "ERROR|FATAL|CRITICAL|SEVERE|WARNING|WARN|INFO|DEBUG|TRACE|NOTICE|CRIT|ERRO?|FATA"
_LEVEL_BY_LETTER: dict[str, Level] = {**dict.fromkeys("EFCS", "error"), "W": "warning"}

_BRACKETS = r"\[(?!Errno|WinError)(?:[^\[\]]|\[[^\]]{0,40}\]){0,120}+\]"
_PARENTHESES = r"\((?:[^()]|\([^()]{0,40}\)){1,200}+\)"
_TIME = r"(?:\d{1,4}[-/.:]\d\d(?:[-/.:,T+]\d+)*+Z?|[A-Z][a-z]{2} +\d\d?,?(?= \d)|[AP]M|UTC)(?!\w)"
_PLACE = r"[\w./<>-]+:\d+"
_NAME = r"[\w.:$/-]++"
# Before the level, anything but ordinary words; a word counts if a separator sets it off.
_BEFORE = (
    rf"(?:(?:{_BRACKETS}|{_PARENTHESES}|{_TIME}|[-|]|{_NAME}(?= +[-|] )"
    rf"|(?!(?:{_LEVELS})\b)(?:[A-Z]{{2,8}}(?= )|(?=[A-Za-z_./-]*+[\d:]\S){_NAME}|\d+(?= )))"
    r":? *+){0,9}?"
)
_LEVEL = (
    rf"(?:(?P<word>{_LEVELS})\b(?!\.)"
    rf"|\[(?:{_TIME} ?){{0,2}} *(?P<bracketed>(?i:{_LEVELS}))(?:[ :/][^\]]{{0,80}})?\]"
    r"|(?P<letter>[IWEF])(?:\d{4} (?=\d\d:)| (?=[\w./-]+:\d+\])|/[\w.-]+ ?(?:\( *\d+\))?:)"
    rf"|\[(?P<boxed>[IWEF])\d{{0,4}} (?={_TIME}|{_PLACE})[^\]]{{1,100}}\])"
)
_AFTER = (
    rf"(?: *+(?:{_BRACKETS}|{_PARENTHESES}(?![:,])|{_TIME}|{_PLACE}(?:\]|:(?=  ))"
    rf"|\d+(?= +(?:-|\[|{_PLACE}\]))|(?:-+|\|)(?= )|:[\w.:]+:(?=[^:])|:"
    rf"|{_NAME}(?= ++[-|:] )(?<!:)|[a-z]\w*(?:(?:\.|::)\w+)++(?:(?<=::)|(?= \[))"
    r"|[a-z]\w*(?:::\w+)++:(?= ))){0,12}+ ?"
)
_PREFIX = Pattern(rf" {{0,8}}(?P<before>{_BEFORE}){_LEVEL}(?P<after>{_AFTER})")
_HAS_LEVEL = Pattern(
    _LEVELS, r"\[(?:[Ee]rr|[Ww]arn|[Ii]nfo|[Dd]ebug|[Ff]atal|[Cc]rit|[IWEF][ \d])", r"[IWEF][\d/ ]"
)
# "LLVM ERROR:" and "FOUND 1 ERROR" are a tool's own words.
_OWN_LABEL = Pattern(r" *(?:[A-Z]+[ :]*|[A-Za-z]+(?: |::)[A-Z]+: *|[A-Z]+ \d+ [A-Z]+ )$")
_LONGEST_PREFIX = 160
# Any other tag is a prefix if the neighbouring lines share it.
_TAG = Pattern(r"(?:\[[A-Za-z][^\]]{0,60}\]:? |\(\w[^()]{0,60}\) |(?:[a-z][\w.-]{1,40} *)?\| )")
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Record(NamedTuple):
    """What the logger said of a line."""

    level: Level
    prefix: str


def without_loggers(lines: Sequence[str]) -> tuple[list[str], dict[int, Record]]:
    """The lines less their loggers' prefixes, and what those said, by row."""
    messages, records = _without_shared_tags(lines), {}
    has_level = _HAS_LEVEL.compiled.search
    for row, line in enumerate(messages):
        if has_level(line, 0, _LONGEST_PREFIX) and (record := _record(line)):
            records[row] = record
            messages[row] = line[len(record.prefix) :]
    return messages, records


def _record(line: str) -> Record | None:
    found = _PREFIX.match(line[: 3 * _LONGEST_PREFIX])
    if not found or (found["word"] and _OWN_LABEL.match(found[0])):
        return None
    level = found["word"] or found["bracketed"] or found["letter"] or found["boxed"]
    return Record(_LEVEL_BY_LETTER.get(level[0].upper(), "info"), found[0])


def _without_shared_tags(lines: Sequence[str]) -> list[str]:
    messages = list(lines)
    tags = {row: tag[0] for row, tag in enumerate(map(_TAG.compiled.match, lines)) if tag}
    shapes = {row: tag.translate(_NO_DIGITS) for row, tag in tags.items()}
    for row, shape in shapes.items():
        is_shared = shape in (shapes.get(row - 1), shapes.get(row + 1))
        if is_shared and not _HAS_LEVEL.search(shape) and "FAIL" not in shape:
            messages[row] = lines[row][len(tags[row]) :]
    return messages
