"""A regular expression that costs nothing until it is used."""

import re
from functools import cached_property


class Pattern:
    """Compiling every pattern of this package would take longer than a whole lookup."""

    def __init__(self, *alternatives: str) -> None:
        self.source = "|".join(alternatives)

    @cached_property
    def compiled(self) -> re.Pattern[str]:
        return re.compile(self.source, re.ASCII)

    def match(self, text: str) -> re.Match[str] | None:
        return self.compiled.match(text)

    def search(self, text: str) -> re.Match[str] | None:
        return self.compiled.search(text)

    def sub(self, replacement: str, text: str) -> str:
        return self.compiled.sub(replacement, text)
