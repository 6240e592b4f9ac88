"""Whether a thread's title quotes a line. If so, the reporter took that line for the problem."""

from knownfix.extract.errors.pattern import Pattern

_WORD = Pattern(r"[a-z\d]+")
_LONG_WORD = Pattern(r"[a-z]{4,}")
_IN_ANY_TITLE = frozenset({"error", "failed", "cannot", "could", "with", "from", "when", "file"})
_FEWEST_WORDS, _FEWEST_LETTERS = 3, 16
_LONGEST_READ = 400


def quoted_length(title: str, line: str) -> int:
    """The letters in the longest run of words that both have; 0 if that could be chance."""
    title_words = _WORD.compiled.findall(title[:_LONGEST_READ].lower())
    words = f" {' '.join(_WORD.compiled.findall(line[:_LONGEST_READ].lower()))} "
    longest = start = 0
    for stop in range(_FEWEST_WORDS, len(title_words) + 1):
        while stop - start >= _FEWEST_WORDS:
            run = title_words[start:stop]
            if f" {' '.join(run)} " in words:
                longest = max(longest, sum(map(len, run)))
                break
            start += 1
    return longest if longest >= _FEWEST_LETTERS else 0


def mentions(title: str, signature: str) -> bool:
    """Whether the title speaks of the error, if only in some of its words."""
    words = {*_LONG_WORD.compiled.findall(signature.lower())} - _IN_ANY_TITLE
    shared = words.intersection(_LONG_WORD.compiled.findall(title.lower()))
    return len(shared) >= min(2, len(words))
