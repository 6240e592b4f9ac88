"""Remove what terminals, CI systems, loggers, mail clients and forums add to a tool's output."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from knownfix.extract.errors.pattern import Pattern

_ESCAPE = Pattern(
    r"\x1b(?:\[[0-?]{0,40}[ -/]?[@-~]|\][^\x07\x1b\n]{0,2000}\x07?|[()][A-B0]|[\\=>78M])"
)
# A paste often loses the escape character of a colour, or shows a stand-in for it.
_COLOUR_REMAINS = Pattern(
    r"(?:\^\[|\\(?:033|x1b|u001b|e)|[␛←\ufffd])?\[(?:\d\d?(?:;\d{1,3}){0,9}m|m(?!\w))"
)
_CONTROLS = bytes([*range(9), 11, 12, *range(14, 32), 127])
_UNPRINTABLE = Pattern(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\ufeff\ud800-\udfff]")

_DATE = r"\d{4}[-/]\d\d[-/]\d\d"
_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_PREFIXES = (
    rf"(?:\[(?:{_DATE}[T ])?{_CLOCK}\]|(?:{_DATE}[T ])?{_CLOCK})(?: ::|:)?(?:[ \t]|$)",
    r" ?>+ ?",  # quoted mail
    r"#\d+ \d+\.\d+ ",  # Docker BuildKit
    r"\d+\.\d{3} (?=\D)",  # BuildKit's summary
    r" {0,4}\d{1,3}>",  # MSBuild
    r"\[(?:rank ?\d+|pid \d+|\d+,\d+| *\d+\.\d+|exec)\]:? ",  # workers, dmesg, Ant
    r"\(\w[\w =]{0,40} pid=\d+(?:, ip=[\d.]+)?\) ",  # Ray
    r"\[\d+/[^\]\n]{1,80}\] building \S+ \(\w+\): ",  # Nix's progress line
    r"(?:[a-z][\w.+-]{1,60}+|INTERNALERROR)> ",  # nix -L, pytest
    r"[a-z][\w.-]{3,60}+(?<=\d) ++\| ",  # Docker Compose
    r"[A-Z][a-z][a-z] [ \d]\d \d\d:\d\d:\d\d \S+ [\w.@/()-]+(?:\[\d+\])?: ",  # syslog
    r"remote: |##\[error\](?=\S+:\d|\S+\(\d)",
)
# The lookahead saves trying each prefix on a line that begins with a plain word or an indent.
_PREFIX = Pattern(
    rf"(?m)\n(?![a-z]++ |[A-Z][a-z]++ [a-z]|\t| {{5}}|\n)(?>(?:{'|'.join(_PREFIXES)}){{1,30}})"
)
_JOB_AND_STEP = Pattern(r"(?m)^[^\t\n]{1,80}+\t[^\t\n]{1,80}+\t(?=\d{4}-\d\d-\d\dT)")

# An indented quote mark sets off a cause or a builder's last lines. The indent says whose.
_LONE_QUOTE = Pattern(r"\n> (?<=[.']\n> )(?=[A-Z][^\n]*+(?!\n>))")
_NESTED_QUOTE = Pattern(r"\n( {2,12})>+ ?")

_STRAIGHT = dict(zip("‘’‚‛“”„‟\xa0\u202f", "''''\"\"\"\"  ", strict=True))
_TYPOGRAPHY = _STRAIGHT | {"–": "--", "—": "---", "…": "...", "→": "->"}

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
_LOGGER_PREFIX = Pattern(rf" {{0,8}}(?P<before>{_BEFORE}){_LEVEL}(?P<after>{_AFTER})")
# A level of one letter comes with a place ("a.cc:9]"), unless it is the E of an error.
LEVEL_CUES = frozenset([*_LEVELS.lower().encode().split(b"|"), b"e", b"BRACKET"])
_HAS_LEVEL = Pattern(
    _LEVELS,
    r"\[(?:[Ee]rr|[Ww]arn|[Ii]nfo|[Dd]ebug|[Ff]atal|[Cc]rit|[IWEF][ \d])",
    # With a letter first in each alternative, the search skips to the places that could match.
    *(rf"{letter}(?<!\w.)(?:\d{{4}} |/\w+ ?[(:-]| \S+ *:)" for letter in "IWEF"),
)
# "LLVM ERROR:" and "FOUND 1 ERROR" are a tool's own words.
_OWN_LABEL = Pattern(r" *(?:[A-Z]+[ :]*|[A-Za-z]+(?: |::)[A-Z]+: *|[A-Z]+ \d+ [A-Z]+ )$")
_LONGEST_PREFIX = 160
# Any other tag is a prefix if the neighbouring lines share it.
_TAG = Pattern(r"(?:\[[A-Za-z][^\]]{0,60}\]:? |\(\w[^()]{0,60}\) |(?:[a-z][\w.-]{1,40}+ *+)?\| )")
NO_DIGITS = str.maketrans("", "", "0123456789")


def clean_text(text: str) -> str:
    """The text as its tool printed it, line for line: no colours, prefixes or typography."""
    return undo_typography("\n".join(clean_lines(text)))


def clean_lines(text: str) -> list[str]:
    """The lines of a text, less colours, overwritten progress bars and prefixes."""
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    if "[0m" in text or "[39m" in text or "[1m" in text:
        text = _COLOUR_REMAINS.sub("", text)
    if "\r" in text:
        text = _apply_returns(text)
    if text.isascii():  # far quicker as bytes
        text = text.encode().translate(None, _CONTROLS).decode()
    else:
        text = _UNPRINTABLE.sub("", text)
    if "^M" in text:  # a carriage return, as an editor or a pager shows it
        text = f"{text}\n".replace("^M\n", "\n")[:-1]
    if "\n> " in text:
        text = _LONE_QUOTE.sub("\n  ", text)
    if "\t20" in text:  # gh run view --log
        text = _JOB_AND_STEP.sub("", text)
    text = _PREFIX.sub("\n", "\n" + text)
    return (_NESTED_QUOTE.sub(r"\n\1", text) if "  >" in text else text).split("\n")[1:]


def straighten(text: str) -> str:
    """Straight quotes and plain spaces, with every character in its place."""
    return text if text.isascii() else _replace_all(text, _STRAIGHT)


def undo_typography(text: str) -> str:
    """Also the dashes, dots and arrows that a forum drew as one character."""
    return text if text.isascii() else _replace_all(text, _TYPOGRAPHY)


def _replace_all(text: str, replacements: dict[str, str]) -> str:
    # Outside ASCII, `str.translate` looks up each character, and is many times slower.
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def _apply_returns(text: str) -> str:
    text = text.replace("\r\n", "\n")
    if "\r" not in text:
        return text
    if "\n" not in text.rstrip():  # the line ends of an old Mac
        return text.replace("\r", "\n")
    return "\n".join(_last_drawn(line) if "\r" in line else line for line in text.split("\n"))


def _last_drawn(line: str) -> str:
    return line.rstrip("\r \t").rpartition("\r")[2]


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
    found = _LOGGER_PREFIX.match(line[: 3 * _LONGEST_PREFIX])
    if not found or (found["word"] and _OWN_LABEL.match(found[0])):
        return None
    level = found["word"] or found["bracketed"] or found["letter"] or found["boxed"]
    return Record(_LEVEL_BY_LETTER.get(level[0].upper(), "info"), found[0])


def _without_shared_tags(lines: Sequence[str]) -> list[str]:
    messages = list(lines)
    rows = [row for row, line in enumerate(lines) if line.startswith(("[", "(")) or "| " in line]
    if len(rows) < 2:
        return messages
    tags = {row: tag[0] for row in rows if (tag := _TAG.match(lines[row]))}
    shapes = {row: tag.translate(NO_DIGITS) for row, tag in tags.items()}
    plain = {
        shape for shape in {*shapes.values()} if not (_HAS_LEVEL.search(shape) or "FAIL" in shape)
    }
    for row, shape in shapes.items():
        if shape in plain and shape in (shapes.get(row - 1), shapes.get(row + 1)):
            messages[row] = lines[row][len(tags[row]) :]
    return messages
