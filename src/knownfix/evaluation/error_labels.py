"""Labels for the error model, mined from threads or read from a file of labelled CI logs.

Nobody need label a thread: where a title quotes a line of the reporter's own output, that is
the telling line.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from knownfix.extract.errors import candidates_in_blocks, candidates_in_log, clean_text
from knownfix.extract.errors.boilerplate import quoted_length
from knownfix.extract.errors.candidates import Candidate
from knownfix.extract.errors.ranking import Ranking
from knownfix.extract.errors.rules.vocabulary import has_trouble
from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Block, Thread

_MOST_WORDINGS = 4000  # of each label, so that a large community does not drown the others
_LINES_OF_A_BLOCK = 3
_INTRODUCES_AN_ERROR = re.compile(
    r"(?i)\b(?:get|got|getting|following|this|the|with) (?:\w+ )?errors?(?: messages?| is)?\W*$"
)
_NOT_LETTERS = re.compile(r"[\W_]+")


class LabelledOutput(NamedTuple):
    """The candidates of a text, and the lines of those that explain its failure."""

    ranking: Ranking
    telling: frozenset[str]


@dataclass(slots=True)
class Labels:
    """The labels from one community, or from one project's logs."""

    outputs: list[LabelledOutput] = field(default_factory=list)
    # The blocks whose candidates are all doubtful, and whether one of those is an error.
    doubtful_blocks: list[tuple[list[Candidate], bool]] = field(default_factory=list)
    # Lines with a word of trouble, by their letters: error messages, and all the others.
    messages: dict[str, str] = field(default_factory=dict)
    others: dict[str, str] = field(default_factory=dict)


def mine_threads(threads: Iterable[Thread]) -> Labels:
    labels = Labels()
    for thread in threads:
        blocks = blocks_of(thread.posts[0])
        output = "\n".join(block.text for block in blocks if block.kind == "code")
        ranking = candidates_in_log([output])
        quoted = {c.error.line: quoted_length(thread.title, c.error.line) for c in ranking}
        if longest := max(quoted.values(), default=0):
            telling = frozenset(line for line in quoted if quoted[line] > 0.75 * longest)
            labels.outputs.append(LabelledOutput(ranking, telling))
        _collect(
            labels.messages, (c.message for c in ranking if c.rule.is_sure or quoted[c.error.line])
        )
        if quoted:
            labels.doubtful_blocks += _doubtful_blocks(
                thread.title, blocks, is_quoted=bool(longest)
            )
        if not (longest or has_trouble(thread.title)):
            for block in blocks:
                _collect(labels.others, _harmless_lines(block))
    return labels


def label_logs(logs: Iterable[tuple[str, str, str]]) -> dict[str, Labels]:
    """By project, given each log's project, its text and the part that explains its failure."""
    projects: dict[str, Labels] = {}
    for project, log, reason in logs:
        projects.setdefault(project, Labels()).outputs.append(_labelled_log(log, reason))
    return projects


def _labelled_log(log: str, reason: str) -> LabelledOutput:
    ranking = candidates_in_log([log])
    parts = [*map(_letters, clean_text(reason).splitlines())]
    whole = "".join(parts)
    telling = frozenset(
        candidate.error.line
        for candidate in ranking
        if _is_part(_letters(candidate.error.line), whole, parts)
    )
    return LabelledOutput(ranking, telling)


def _doubtful_blocks(
    title: str, blocks: Sequence[Block], *, is_quoted: bool
) -> Iterator[tuple[list[Candidate], bool]]:
    """A block has an error if the title quotes it, or if the writer introduces it as one.

    It has none if the title quotes another block, or if the writer speaks of no trouble.
    """
    for before, block in pairwise([Block("prose", ""), *blocks]):
        found = [*candidates_in_log([block.text])] if block.kind == "code" else []
        if not found or not all(candidate.is_doubtful for candidate in found):
            continue
        introduction, is_long = before.text[-200:], block.text.count("\n") >= _LINES_OF_A_BLOCK
        if quoted := [c for c in found if quoted_length(title, c.error.line)]:
            yield quoted, True
        elif _INTRODUCES_AN_ERROR.search(introduction):
            yield found, True
        elif is_long and (is_quoted or not has_trouble(title)) and not has_trouble(introduction):
            yield found, False


def _harmless_lines(block: Block) -> list[str]:
    """Some lines with a word of trouble, of a block in which no rule is sure of anything."""
    lines = block.text.split("\n")[:200]
    if block.kind == "code" and len(lines) <= _LINES_OF_A_BLOCK:
        return []  # so short a block is mostly an error that somebody picked out
    lines = [*filter(has_trouble, lines)]
    if not lines or any(not c.rule.is_guess for c in candidates_in_blocks([block])):
        return []
    return lines[: _LINES_OF_A_BLOCK if block.kind == "code" else 1]


def _collect(wordings: dict[str, str], lines: Iterable[str]) -> None:
    if len(wordings) < _MOST_WORDINGS:
        for line in filter(has_trouble, lines):
            wordings.setdefault(re.sub(r"\d", "", _letters(line))[:30], line)


def _is_part(line: str, whole: str, parts: list[str]) -> bool:
    """A short line must be most of a line of the reason, and not just a word that it has."""
    if len(line) >= 24 and (line in whole or whole in line):
        return True
    return any(line in part and len(part) <= 2 * len(line) for part in parts if part)


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)
