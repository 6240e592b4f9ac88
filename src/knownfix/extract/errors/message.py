"""Where a message ends: before the sentence around it goes on, or on a later line."""

from collections.abc import Sequence

from knownfix.extract.errors.cleaning import straighten
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.systems import SYSTEM_MESSAGES

_NARROWEST_WRAP, _WIDEST_WRAP = 58, 100
_SHORTEST_BROKEN = 20  # a line before a very long word
_MOST_JOINED = 4

_SENTENCE_BEFORE = Pattern(
    r"(?i)(?:^|[ ,])(?:i|we|it|but|so|and|the|this|that|an?|gets?|got|getting|see|seeing|says?"
    r"|saying|gives?|shows?|with|like|is|was|same|then|throws?|raises?|about|hit|hitting|still|now"
    r"|also)[ :,](?:[a-z',:]+ ){0,4}(?:[\"'`*(]*|[\"`]\w+ )$"
)
_FIRST_PERSON = Pattern(r"(?:^| )(?:I|I'[dmv]e?|[Ww]e|[Ww]e're|[Mm]y) [a-z]")
# A quotation that opens in the writer's words and is still open where the message begins.
_OPEN_QUOTE = Pattern(r"(?:^|[ (])(```|``|\*\*|\*$|[`\"])(?=[^\s`\"*]|$)[^`\"*]{0,200}+$")
_CLAUSES = (
    r"\(?(?:when|whenever|while|after|if|and|so|which|because|as|since|what|how|any|can|do)"
    r" (?:I|we|it|you|my|ideas?|one)",
    r"(?:but|and) (?:then|now|nothing|the)",
    r"when (?:run|try|us|build|install|start)\w*ing",
    r"I|again|errors|error message|on (?:my|our|every)|every time|any(?:one|body)",
)
_SENTENCE_AFTER = Pattern(
    rf"[.!?,;]? (?:{'|'.join(_CLAUSES)})\b", r"[.!?] +[A-Z]", r", (?:but|and|which|so) "
)
_WRITER_RESUMES = Pattern(r"[.!] +(?:I|I'[dmv]e?|Any(?:one| ideas?| help)|Thanks) ")
_MARKUP_AFTER = Pattern(r"(?:```|</(?:code|pre|b|p)>|<br ?/?>)\W*$")
_SYSTEM_MESSAGE = Pattern(rf"(?:{SYSTEM_MESSAGES})(?= [a-z])")

# What follows a message whose line breaks were lost.
_NEXT_LINE = Pattern(
    r" (?:Traceback \(most|File \"[^\"]*\", line|During handling of|The above exception|Stack dump"
    r"|note: |at [\w.$<>]+ ?\(\S+:\d|goroutine \d+ \[|make(?:\[\d+\])?: \*\*\*|Execution halted"
    r"|Calls: |--> )"
)
_QUOTE_MARKS = Pattern(r" (?:>+ )+")

_LINKING_WORDS = "of|to|for|in|on|from|with|by|is|are|was|not|or|and|but|has"
_UNFINISHED = Pattern(rf"\b(?:{_LINKING_WORDS}|the|an?|be|no|named|such)$", r",$")
_GOES_ON = Pattern(rf"(?:{_LINKING_WORDS}|at|as|because|before|does|found)\b", r"\(")
_VALUE = Pattern(r"[A-Za-z/]")
_SURELY_NEW_LINE = Pattern(
    r"\W*$|(?:note|help|hint|warning|error): |\S+:\d+:? |[^\s(]+\(\w*\+0x|\d+ [A-Z]"
)
_NEW_LINE = Pattern(
    r"\s|[$#>*=\[/-]",
    r"[\w./\\+\[\]-]+:",  # a label or a location
    r"\w+\.\w+\(|\S+ => ",  # a call or a mapping
    r"\S+(?: -{1,2}\w|[$#] | = |@)",  # a command, a prompt or a setting
    r"(?:exit status|goroutine|compilation|stack) ",
)
_NOT_A_MESSAGE = Pattern(
    r"[$*…] |at \S+ ?\(|Traceback |File \"|The following errors? occurred",
    r".*\b(?:I|[Mm]y|[Tt]hanks)\b(?!/)",
)
_TALK = Pattern(r"(?i)\b(?:i|my|we|thanks?|any(?:one|body)?|please|how|what|why)\b")


def is_sentence(lead: str) -> bool:
    """Whether somebody's own words lead up to the message."""
    if " " not in lead or lead.startswith(("[", "/")):
        return False
    return bool(_SENTENCE_BEFORE.search(lead[-80:]) or _FIRST_PERSON.search(lead))


def within_quotes(lead: str, rest: str) -> str | None:
    """The part of `rest` that the writer quoted, if a quotation opens in `lead` and closes."""
    opening = _OPEN_QUOTE.search(lead[-220:])
    if opening and (end := _closing(opening[1], rest)) >= 0:
        return rest[:end]
    return None


def within_sentence(lead: str, rest: str) -> str:
    """The part of `rest` that the writer quoted, or else that reads like the tool's words."""
    if (quoted := within_quotes(lead, rest)) is not None:
        return quoted
    if known := _SYSTEM_MESSAGE.search(rest):
        rest = rest[: known.end()]
    if going_on := _SENTENCE_AFTER.search(rest):
        rest = rest[: going_on.start()]
    return rest


def within_line(rest: str) -> str:
    """The message, less the later lines, the sentences or the markup that follow on its line."""
    following = _NEXT_LINE.search(rest) or _WRITER_RESUMES.search(rest)
    if not following and ("```" in rest or "<" in rest):
        following = _MARKUP_AFTER.search(rest)
    return rest[: following.start()].rstrip() if following else rest


def unflatten(line: str) -> str:
    """A mail that lost its line breaks, less the quote marks that began its lines."""
    return _QUOTE_MARKS.sub(" ", line) if line.count(" > ") + line.count(" >> ") > 1 else line


def line_below(lines: Sequence[str], index: int, ceiling: int) -> int:
    """Where the message stands, when its own line ends with the label."""
    for below in range(index + 1, min(index + 3, ceiling)):
        line = lines[below][:200].strip()
        if any(map(str.isalpha, line)):
            is_next_entry = line[0] == "[" and line[:7] == lines[index].lstrip()[:7]
            return index if is_next_entry or _NOT_A_MESSAGE.match(line) else below
    return index


def last_wrapped(lines: Sequence[str], index: int, ceiling: int) -> int:
    """The index of the last line that a mail client broke off this one."""
    last = index
    while last - index < _MOST_JOINED and last + 1 < ceiling and is_wrapped(lines, last):
        last += 1
    return last


def is_wrapped(lines: Sequence[str], index: int) -> bool:
    """Whether the next line looks like the rest of this one."""
    if not _SHORTEST_BROKEN <= len(lines[index].rstrip()) <= _WIDEST_WRAP:
        return False
    line, following = straighten(lines[index].rstrip()), straighten(lines[index + 1][:200])
    following = following.removeprefix(line[: len(line) - len(line.lstrip())])
    needed = len(line) + 1 + len(following.partition(" ")[0])
    if not line or needed < _NARROWEST_WRAP or not following.strip():
        return False
    if following.split(None, 1)[0] == line.lstrip().partition(" ")[0]:
        return False  # both lines have one tool's prefix
    if _SURELY_NEW_LINE.match(following) and not line.endswith(","):
        return False
    if _UNFINISHED.search(line[-12:]) or (line.endswith(":") and _VALUE.match(following)):
        return True
    if _NEW_LINE.match(following) or _TALK.search(following):
        return False
    if line[-1] in ".!?;'\"`)]" and not _GOES_ON.match(following):
        return False
    # Had the word fitted beside a neighbour's length, no wrapping would have moved it.
    neighbours = lines[max(index - 2, 0) : index + 3]
    fits = any(len(other) > needed and " " in other.strip() for other in neighbours)
    return not fits and not following[0].isupper()


def _closing(quote: str, rest: str) -> int:
    """Where a quotation ends, though the message may hold such quotes of its own."""
    end = rest.find(quote)
    while end > 0 and rest[end - 1] in " (=[" and (inner := rest.find(quote, end + 1)) > 0:
        end = rest.find(quote, inner + 1)
    return end
