"""Other people's text, made safe to print in a terminal or to post as Markdown.

Escaping does not stop GitHub from linking `@name`, `#12`, a commit's hash or a bare address.
Only code does, so whatever is not an ordinary word stands in a code span or a fenced block.
"""

import re
from itertools import groupby
from urllib.parse import quote

from knownfix.model.urls import OPAQUE_SCHEME, is_web_address

# Control characters, those that reverse the direction of text, and invisible tags.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")

# GitHub's parser stops counting backticks somewhere, and a longer run could close any fence.
_MOST_BACKTICKS = 20
_BACKTICKS = re.compile("`+")
# The writer's own code spans count as words, with whatever touches them.
_WORD = re.compile(r"(?:`[^`]{1,500}`|\S)+")
_OPENERS, _CLOSERS = "(\"'\u2018\u201c", ")\"'\u2019\u201d.,;:!?\u2026"
_ORDINARY = re.compile(
    r"""(?!.*\b[\da-f]{7,}\b)[^\W_]+(?:[-/'\u2019][^\W\d_]+)*  # no hash, GH-12 or JIRA-12
    | \d+(?:[.,]\d+)+ | e\.g | i\.e | [\u2013\u2014]?""",
    re.VERBOSE | re.IGNORECASE,
)
_BULLET = re.compile(r"[-*\u2022] (?=\w)")


def plain(text: str) -> str:
    """The text without the invisible characters that a terminal or a browser would obey."""
    return _UNSAFE.sub("", text)


def code(text: str) -> str:
    text, fence = _enclosable(" ".join(plain(text).split()), shortest_fence=1)
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{text}{padding}{fence}" if text else ""


def fenced(text: str) -> str:
    text, fence = _enclosable(text, shortest_fence=3)
    return f"{fence}text\n{text}\n{fence}"


def link(words: str, url: str) -> str:
    """`words` is Markdown already."""
    if is_web_address(url):
        return f"[{words}]({quote(url, safe='/:?#=&%+,;@~', errors='replace')})"
    return f"{words} in {code(url)}" if url.strip() and not url.startswith(OPAQUE_SCHEME) else words


def prose(text: str) -> str:
    """Lines that read as they were written, with each word that could be markup set as code."""
    return "\n".join(map(_line, plain(text).split("\n")))


def phrase(text: str) -> str:
    """As `prose`, for a part of a line. A space at either end stays."""
    text = plain(text)
    runs = groupby(_WORD.findall(text), _is_ordinary)
    words = " ".join(" ".join(run) if is_ok else _as_code(*run) for is_ok, run in runs)
    return " " * text[:1].isspace() + words + " " * bool(words and text[-1].isspace())


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in markdown.split("\n"))


def _line(line: str) -> str:
    bullet = "- " if _BULLET.match(line := line.strip()) else ""
    return bullet + phrase(line[len(bullet) :])


def _is_ordinary(word: str) -> bool:
    return bool(_ORDINARY.fullmatch(word.lstrip(_OPENERS).rstrip(_CLOSERS)))


def _as_code(*words: str) -> str:
    """One span, less the writer's own backticks and the punctuation of the sentence."""
    text = re.sub(r"(?<!`)`([^`]+)`(?!`)", r"\1", " ".join(words))
    inner = text.rstrip(".,;:?") if not words[-1].endswith("`") else text
    return code(inner) + text[len(inner) :]


def _enclosable(text: str, shortest_fence: int) -> tuple[str, str]:
    """The text as it will be printed, and a fence that nothing in it can close."""
    text = _BACKTICKS.sub(lambda run: run[0][:_MOST_BACKTICKS], plain(text))
    longest = max(map(len, _BACKTICKS.findall(text)), default=0)
    return text, "`" * max(longest + 1, shortest_fence)
