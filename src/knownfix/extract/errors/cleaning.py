"""Undo what terminals, CI systems, mail clients and forums do to a tool's output."""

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
    r"[a-z][\w.+-]{1,60}+> ",  # nix -L
    r"[a-z][\w.-]{3,60}+(?<=\d) ++\| ",  # Docker Compose
    r"[A-Z][a-z][a-z] [ \d]\d \d\d:\d\d:\d\d \S+ [\w.@/()-]+(?:\[\d+\])?: ",  # syslog
    r"[^\t\n]{1,80}+\t[^\t\n]{1,80}+\t(?=\d{4}-\d\d-\d\dT)",  # gh run view --log
    r"remote: |##\[error\](?=\S+:\d|\S+\(\d)",
)
_PREFIX = Pattern(rf"(?m)\n(?>(?:{'|'.join(_PREFIXES)}){{1,30}})")

# An indented quote mark sets off a cause or a builder's last lines. The indent says whose.
_LONE_QUOTE = Pattern(r"\n> (?<=[.']\n> )(?=[A-Z][^\n]*+(?!\n>))")
_NESTED_QUOTE = Pattern(r"\n( {2,12})>+ ?")

_STRAIGHT = dict(zip("‘’‚‛“”„‟\xa0\u202f", "''''\"\"\"\"  ", strict=True))
_TYPOGRAPHY = _STRAIGHT | {"–": "--", "—": "---", "…": "...", "→": "->"}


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
