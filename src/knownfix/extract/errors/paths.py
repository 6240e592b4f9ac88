"""Shorten the paths in a message to what is the same on every machine."""

import re

from knownfix.extract.errors.pattern import Pattern

_NAME = r"[^\s/\\'\"<>|:;,()\[\]{}=*?]"
_SPACED_FOLDER = rf"(?!{_NAME}+\.[a-z]{{1,4}} ){_NAME}++(?: (?:\(x86\)|{_NAME}++)){{1,4}}"
# Spaces are common in the folders of Windows and macOS; elsewhere a space ends the path.
_DESKTOP_ROOTS = (":\\", ":/", "/Applications/", "/Users/", "/Volumes/", "/Library/")
_DESKTOP_FOLDERS = Pattern(
    r"(?<![\w/])(?:[A-Za-z]:[\\/]++|/(?:Applications|Users|Volumes|Library)/)"
    rf"(?:{_NAME}++[\\/]++|{_SPACED_FOLDER}[\\/]++)*+"
)
_HOME = Pattern(rf"(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+){_NAME}++(?![\\/]| \w+[\\/])")
_PATH = Pattern(rf"(?<!{_NAME})(?:\w+://[^\s'\"<>)]+|{_NAME}*+(?:[\\/]++{_NAME}*+)+)")
_CREDENTIALS_OR_QUERY = Pattern(r"(?<=//)[^/@]*@", r"[?#].*")
_FILE_NAME = Pattern(r".+\.[A-Za-z][\w+]{0,7}(?:\.\d+)*\.?$")


def shorten_paths(text: str) -> str:
    if "/" not in text and "\\" not in text:
        return text
    if "/home/" in text or "Users" in text:
        text = _HOME.sub("~", text)
    if any(root in text for root in _DESKTOP_ROOTS):
        text = _DESKTOP_FOLDERS.sub("/", text)
    return _PATH.compiled.sub(_shorten, text)


def _shorten(found: re.Match[str]) -> str:
    """A file's name. What may be no file at all, such as `@babel/core`, stays whole."""
    path = found[0]
    if "://" in path and not path.startswith("file:"):
        return _CREDENTIALS_OR_QUERY.sub("", path)
    path = path.replace("\\", "/")
    name = path.rstrip("/").rpartition("/")[2]
    is_file = path.startswith(("/", ".", "~", "$", "%", "file:")) or _FILE_NAME.match(name)
    return name if name and is_file else path
