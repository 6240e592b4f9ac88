"""Characters that nobody sees, but that a terminal or a browser would obey."""

import re

# Control characters, those that reverse the direction of text, and invisible tags.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e0000-\U000e007f]")


def plain(text: str) -> str:
    return _UNSAFE.sub("", text)
