"""The phrases of `cues.toml`, as a graph of words, and where a sentence has them."""

import tomllib
from dataclasses import dataclass
from functools import cache, reduce
from importlib.resources import files

Phrase = tuple[int, str, int]  # a phrase's first word, its cue, and the word after its last

_GERUND = "*ing"


@dataclass(slots=True)
class _Step:
    """The words of a phrase so far. Phrases that go on alike share their later steps."""

    cue: str  # if a phrase ends here
    after: dict[str, "_Step"]


def phrases_in(words: list[str]) -> list[Phrase]:
    """The longest phrase that begins at each word."""
    matches = []
    words = [*words, ""]  # with which no phrase goes on
    for start, step in enumerate(map(_graph().after.get, words)):
        end, longest = start, None
        while step is not None:
            end += 1
            if step.cue:
                longest = start, step.cue, end
            word, after = words[end], step.after
            if word in after:
                step = after[word]
            elif _GERUND in after and word[-3:] == "ing" and not word.endswith("thing"):
                step = after[_GERUND]
            else:
                break
        if longest:
            matches.append(longest)
    return matches


@cache
def _graph() -> _Step:
    lexicon = tomllib.loads(files(__package__).joinpath("cues.toml").read_text("utf-8"))
    phrases = (
        _phrase(pattern, cue, lexicon["words"])
        for cue, patterns in lexicon["cues"].items()
        for pattern in patterns
    )
    return reduce(_either, phrases)


def _phrase(pattern: str, cue: str, lists: dict[str, str]) -> _Step:
    rest = _Step(cue, {})
    for slot in reversed(pattern.split()):
        rest = reduce(_either, [_before(rest, choice) for choice in _choices(slot, lists)])
    return rest


def _choices(slot: str, lists: dict[str, str]) -> list[str]:
    spelled = "|".join(lists.get(choice, choice) for choice in slot.rstrip("?").split("|"))
    return spelled.replace("_", " ").split("|") + [""] * slot.endswith("?")


def _before(rest: _Step, words: str) -> _Step:
    for word in reversed(words.split()):
        rest = _Step("", {word: rest})
    return rest


def _either(first: _Step, second: _Step) -> _Step:
    """The phrases of both. One that is in both has its cue from the first."""
    if first is second:
        return first
    after = first.after | second.after
    for word in first.after.keys() & second.after.keys():
        after[word] = _either(first.after[word], second.after[word])
    return _Step(first.cue or second.cue, after)
