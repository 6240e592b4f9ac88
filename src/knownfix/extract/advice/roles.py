"""Classify what a post says: advice, a request, thanks, a report that something worked."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from knownfix.model.thread import Block

# People put their advice or their result at either end of a long post.
_HEAD, _TAIL = 700, 250
_OPENING = 12  # words
_PLACEHOLDERS = {
    "URL": r"https?://\S+",
    "CODE": r"`[^`\n]{1,200}`",
    "NAME": r"@[\w-]+",
    "REF": r"#\d+|\b(?=[a-f]{0,39}\d)[\da-f]{7,40}\b",
    "VERSION": r"\bv?\d+\.\d[\w.]*",
    "NUMBER": r"\d+",
}
_PLACEHOLDER = re.compile("|".join(f"(?P<{name}>{shape})" for name, shape in _PLACEHOLDERS.items()))
# The commonest come first: a plain word, and a stop.
_TOKEN = re.compile(
    r" ?+([a-z]++(?![\w:'])|[.?!,:]|"
    + "|".join(_PLACEHOLDERS.values())
    + r"|[^\W\d]+(?:'[a-z]+)?|\n\n)"
)
_SENTENCE_ENDS = frozenset({".", "!", "?", "\n\n"})
_NEGATIONS = frozenset({"not", "no", "never", "cannot", "without", "dont", "didnt", "doesnt"})
_CONDITIONS = frozenset({"if", "whether", "hope", "hopefully", "once", "will", "should", "might"})
WEIGHT_UNIT = 100  # weights are shipped as whole hundredths


class Roles(NamedTuple):
    """The chance of each role. They add up to 1."""

    advice: float  # says what to do
    explanation: float  # says why, or that it cannot be done
    patched: float  # says that the project's code was changed
    request: float  # asks for logs, versions or an example
    problem: float  # the same problem, more about it, or a new question
    thanks: float  # or "I will try it", with no result
    worked: float  # the problem is gone
    solved: float  # the problem is gone, and it says how
    progress: float  # the error gave way to another
    failed: float  # the advice did not help
    other: float

    @property
    def answer(self) -> float:
        """The chance that it tells a reader something of use."""
        return self.advice + self.explanation + self.patched + self.solved

    @property
    def ended(self) -> float:
        """The chance that it says the problem is gone, whether or not it says how."""
        return self.worked + self.solved

    @property
    def success(self) -> float:
        """The chance that it reports success. Reaching a new error counts half."""
        return self.ended + self.progress / 2

    @property
    def reaction(self) -> float:
        """The chance that it responds to an earlier reply's advice."""
        return self.thanks + self.worked + self.solved + self.progress + self.failed


NO_ROLES = Roles._make([0.0] * len(Roles._fields))


class RoleModel:
    """A logistic regression over the words and word pairs of a post."""

    def __init__(self, weights: Mapping[str, Sequence[int]], base: Sequence[int]) -> None:
        self.weights, self.base = weights, base
        self._rows = {term: row for row, term in enumerate(weights, 1)}
        self._table = np.array([base, *weights.values()], np.int16)

    def roles(self, terms: Collection[str]) -> Roles:
        rows = np.fromiter(filter(None, map(self._rows.get, terms)), np.intp)
        # Whole numbers add up the same in any order.
        sums = self._table.take(rows, axis=0).sum(axis=0)
        odds = np.exp((sums / len(terms) ** 0.5 + self._table[0]) / WEIGHT_UNIT)
        return Roles._make((odds / odds.sum()).tolist())


def words_of(blocks: Iterable[Block]) -> list[str]:
    """The words and punctuation at both ends of a text, with placeholders for names and code."""
    text = "\n\n".join(["`code`:" if block.kind == "code" else block.text for block in blocks])
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n\n{text[-_TAIL:]}"
    return [*map(_word_for, _TOKEN.findall(text.lower().replace("’", "'")))]


@lru_cache(maxsize=1 << 15)
def _word_for(token: str) -> str:
    placeholder = _PLACEHOLDER.fullmatch(token)
    return (placeholder and placeholder.lastgroup) or token


def role_terms(words: Sequence[str], tags: Iterable[str]) -> set[str]:
    """What the model weighs. `tags` say who wrote the post, and what it has besides words."""
    words = ["^", *("." if word == "\n\n" else word for word in words), "$"]
    terms = {*tags, *words, *map(" ".join, pairwise(words)), f"length:{len(words).bit_length()}"}
    terms.update(["first:" + word[:5] for word in words[1:_OPENING]])
    # "It works" means something else after "not" or "if", and in a question.
    start, mood = 0, ""
    for at, word in enumerate(words):
        if word in _SENTENCE_ENDS or word == ",":
            if word == "?":
                terms.update(["?" + asked for asked in words[start:at]])
            start, mood = start if word == "," else at + 1, ""
        elif word in _NEGATIONS or word.endswith("n't"):
            mood = "not:"
        elif word in _CONDITIONS:
            mood = "if:"
        else:
            terms.add((mood or "=") + word[:5])
    return terms
