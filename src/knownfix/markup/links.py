"""Web addresses in running text."""

import re

_URL = re.compile(r"https?://[^\s<>\"`“”‘’\]\\|]{1,2000}")


def urls_in(text: str) -> tuple[str, ...]:
    """Each http(s) address in the text, once, without the punctuation around it."""
    if "://" not in text:
        return ()
    return tuple(dict.fromkeys(_trimmed(url) for url in _URL.findall(text)))


def _trimmed(url: str) -> str:
    return _up_to_stray_bracket(url).rstrip(".,;:!?'*_…")


def _up_to_stray_bracket(url: str) -> str:
    """Brackets belong to an address only in pairs, as in `/wiki/Make_(software)`."""
    depth = 0
    for bracket in re.finditer(r"[()]", url):
        depth += 1 if bracket[0] == "(" else -1
        if depth < 0:
            return url[: bracket.start()]
    return url
