"""Plain text to blocks, where only its look tells commands and logs from prose; and its URLs."""

import re
from itertools import groupby
from typing import Literal

from knownfix.model.thread import Block, BlockKind

_LineKind = BlockKind | Literal["blank", "unsure"]

# Only this much of a line is judged, which keeps the time linear.
_JUDGED_CHARACTERS = 240

_PROGRAMS = (
    r"sudo|apt(?:-get)?|dnf|yum|brew|pip3?|conda|mamba|npm|npx|yarn|cargo|rustc|rustup|git|hg|"
    r"cmake|ninja|gcc|g\+\+|clang|python[23]?|node|javac?|docker|kubectl|systemctl|nix(?:-\w+)?|"
    r"mpi(?:run|exec)|curl|wget|chmod|chown|mkdir|unset|ulimit|cd|ls|rm|cp|mv|ln|df|du"
)
_COMMAND = re.compile(
    rf"(?:{_PROGRAMS}) (?!(?:is|was|has|does|doesn|will|can|and|or|to|should|says)\b)\S"
    r"|go (?:build|run|test|get|install|version|mod|env|vet) "
    r"|(?:export )?[A-Z_][A-Z_\d]+=|source \S*[./]|module (?:load|purge)"
    r"|make(?: -| [\w-]+$|$)|\.{1,2}/\w|[a-z/][\w./-]* --?[a-z]"
)
_OUTPUT = re.compile(
    r"[$%➜❯] |>>> |(?:\(\S+\) )?\[?[\w.-]+@[\w.-]+[: ][^$#]{0,120}[$#](?: |$)|(?:PS )?[A-Z]:\\"
    r"|(?:Current t|T)hread 0x|Exception in thread|thread '|Caused by: |\[\d+/\d+|0x[\da-f]{6}"
    r"|Traceback \(|File [\"“]|at \S+\(|#\d+ +0x|#(?:include|define|if)|\d+:? .{0,60}0x[\da-f]{6}"
    r"|(?:[\w.]*(?:Error|Exception|Warning)|Fatal \w+ error|fatal(?: error)?|error|warning|panic"
    r"|(?:FATAL )?ERROR|WARNING|FATAL|FAIL|hint)(?:\[\w+\])?:"
    r"|[^\s:]+:\d+[:)]|make(?:\[\d+\])?: |==\w+==|\*\*\* |\[?\d\d:\d\d:\d\d|\[[\w./ %]{0,30}\]$"
    r"|[\w.\[\]]+ :?= \S+$|[\w.\[\]]+ :?= ['\"]|/[\w.-]+/\S+(?:: |$)"
)
_STATEMENT_ENDS = (";", "{", "}", "\\")
_INDENTS = ("    ", "\t")
_SENTENCE_ENDS = (".", "?", "!", ":", ",")
_COMMON_WORD = re.compile(
    r"\b(?:I|[Yy]ou|[Ww]e|[Tt]he|[Tt]his|[Tt]hat|[Ii]t|my|your|is|are|was|have|and|but|[Tt]hanks?)\b"
    r"(?![-/_=(])"
)

_URL = re.compile(r"https?://[^\s<>\"`“”‘’\]\\|]{1,2000}")


def text_blocks(text: str) -> list[Block]:
    lines = text.split("\n")
    kinds = _resolve_unsure([_kind_of(line) for line in lines])
    blocks = []
    for kind, run in groupby(zip(kinds, lines, strict=True), key=lambda pair: pair[0]):
        if kind != "blank" and kind != "unsure":
            blocks.append(_block(kind, [line for _, line in run]))
    return [block for block in blocks if block.text]


def _block(kind: BlockKind, lines: list[str]) -> Block:
    if kind == "code":
        return Block(kind, "\n".join(lines).rstrip())
    if kind == "quote":
        lines = [line.lstrip("> ") for line in lines]
    text = "\n".join(lines).strip()
    return Block(kind, text, urls_in(text))


def _kind_of(line: str) -> _LineKind:
    words = line.strip()
    if not words:
        return "blank"
    if line[0] == ">" and not line.startswith(">>> "):
        return "quote"
    start = words[:_JUDGED_CHARACTERS]
    if _OUTPUT.match(start):
        return "code"
    common_words = len(_COMMON_WORD.findall(start))
    if common_words >= 2 or words.startswith(("http://", "https://")):
        return "prose"
    if _COMMAND.match(start) or words.endswith(_STATEMENT_ENDS) or line.startswith(_INDENTS):
        return "code"
    introduces = words[0].isalpha() and words.endswith(":")
    return "prose" if introduces or (common_words and words.endswith(_SENTENCE_ENDS)) else "unsure"


def _resolve_unsure(kinds: list[_LineKind]) -> list[_LineKind]:
    """Lines that could be either go on with the code above them, or else are prose."""
    previous: _LineKind = "blank"
    for index, kind in enumerate(kinds):
        if kind == "unsure":
            kinds[index] = "code" if previous == "code" else "prose"
        previous = kinds[index]
    for index in range(1, len(kinds) - 1):
        if kinds[index] == "blank" and kinds[index - 1] == kinds[index + 1] == "code":
            kinds[index] = "code"
    return kinds


def urls_in(text: str) -> tuple[str, ...]:
    """Each http(s) address in the text, once, without the punctuation around it."""
    if "://" not in text:
        return ()
    return tuple(dict.fromkeys(_trimmed_url(url) for url in _URL.findall(text)))


def _trimmed_url(url: str) -> str:
    return _up_to_stray_bracket(url).rstrip(".,;:!?'*_…")


def _up_to_stray_bracket(url: str) -> str:
    """Brackets belong to an address only in pairs, as in `/wiki/Make_(software)`."""
    depth = 0
    for bracket in re.finditer(r"[()]", url):
        depth += 1 if bracket[0] == "(" else -1
        if depth < 0:
            return url[: bracket.start()]
    return url
