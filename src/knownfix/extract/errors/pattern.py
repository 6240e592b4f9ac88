"""Regular expressions that are compiled on first use."""

import re
from collections.abc import Callable
from functools import cached_property


class Pattern:
    """Compiling every pattern of this package would take longer than a whole lookup."""

    def __init__(self, *alternatives: str) -> None:
        self.source = "|".join(alternatives)

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)

    # The compiled pattern's own methods, which saves a call each time.
    @cached_property
    def match(self) -> Callable[[str], re.Match[str] | None]:
        return self.compiled.match

    @cached_property
    def search(self) -> Callable[[str], re.Match[str] | None]:
        return self.compiled.search

    @cached_property
    def sub(self) -> Callable[[str, str], str]:
        return self.compiled.sub


class CuedPatterns:
    """Alternatives, each with a lower-case piece of text that it cannot match without.

    Most texts have none of the pieces, and then nothing is compiled or searched.
    """

    def __init__(self, *alternatives: tuple[str, str]) -> None:
        self._alternatives = [(cue, Pattern(source)) for cue, source in alternatives]

    def found_in(self, text: str) -> bool:
        lower = text.lower()
        return any(pattern.search(text) for cue, pattern in self._alternatives if cue in lower)
