"""Shorten the paths in a message to what is the same on every machine."""

import re

from knownfix.extract.errors.pattern import Pattern

_NAME = r"[^\s/\\'\"<>|:;,()\[\]{}=*?]"
_SPACED_FOLDER = rf"(?!{_NAME}+\.[a-z]{{1,4}} ){_NAME}++(?: (?:\(x86\)|{_NAME}++)){{1,4}}"
# Spaces are common in the folders of Windows and macOS; elsewhere a space ends the path.
_DESKTOP_ROOTS = (":\\", ":/", "/Applications/", "/Users/", "/Volumes/", "/Library/")
_DESKTOP_FOLDERS = Pattern(
    r"(?<![\w/])(?:[A-Za-z]:[\\/]++|/(?:Applications|Users|Volumes|Library)/)"
    rf"(?>(?:{_NAME}++[\\/]++|{_SPACED_FOLDER}[\\/]++)*)"
)
_HOME = Pattern(rf"(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+){_NAME}++(?![\\/]| \w+[\\/])")
_PATH = Pattern(rf"(?<!{_NAME})(?:\w+://[^\s'\"<>)]+|{_NAME}*+(?:[\\/]++{_NAME}*+)+)")
_CREDENTIALS_OR_QUERY = Pattern(r"(?<=//)[^/@]*@", r"[?#].*")
_FILE_NAME = Pattern(r".+\.[A-Za-z][\w+]{0,7}(?:\.\d+)*\.?$")
_WHERE = (" in '", " in ")
_HASHED_FOLDER = Pattern(r"[\da-z]{32}-(?!source$)(.+?)(?:-\d.*)?$")
_COMMON_NAME = Pattern(
    r"(?i)(?:config|conf|settings|credentials|default|index|main|__init__|license|readme|lock|data"
    r"|cache|log|current|token|socket|status|version|package|utils?|base|core|common|types)(?:\.\w+)?$"
)
# Where a folder is named by a tool, and not by the user as a project's is.
_TOOLS_FOLDER = Pattern(
    r".*/(?:etc|run|share|var/\w+|\.config|\.cache|node_modules(?:/@[^/]+)?|\w+-packages)/([^/]+)",
    r"(?:.*/)?(\.\w[^/]*)$",
)
_TEMPORARY_FOLDERS = frozenset({"tmp", "Temp", "shm", "T"})
_RANDOM_PART = Pattern(r"(?<=[._-])(?=[a-z]*[A-Z\d])(?![A-Z]?[a-z]+\d*\b)[A-Za-z\d]{6,}\b")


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
    if path.rfind("\\") == 0 and "/" not in path:  # a command of TeX, or an escape
        return path
    path = path.replace("\\", "/")
    *folders, name = path.rstrip("/").split("/")
    has_extension = _FILE_NAME.match(name)
    if not name or not (has_extension or path.startswith(("/", ".", "~", "$", "%", "file:"))):
        return path
    if not has_extension and found.string.endswith(_WHERE, 0, found.start()):
        return "<dir>"
    if not _TEMPORARY_FOLDERS.isdisjoint(folders[-1:]):
        return _RANDOM_PART.sub("<tmp>", name)
    owner = _owner(folders, name)
    return f"{owner}:{name}" if owner else name


def _owner(folders: list[str], name: str) -> str:
    """The package that a file is installed with, or the folder of a file that every tool has."""
    for folder in folders:
        if package := _HASHED_FOLDER.match(folder):
            return package[1]
    tool = _COMMON_NAME.match(name) and _TOOLS_FOLDER.match("/".join(folders))
    return tool[1] or tool[2] if tool else ""
