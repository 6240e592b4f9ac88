"""Read a note's file: YAML front matter, in which errors need no quotes, then Markdown."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import PurePath
from typing import NamedTuple
from zlib import crc32

import yaml
from markdown_it import MarkdownIt

from knownfix.extract.errors import clean_text
from knownfix.extract.errors.cleanup import straighten
from knownfix.extract.notes import is_too_broad
from knownfix.extract.versions import parsed
from knownfix.markup.charset import decode_page
from knownfix.markup.notes import with_absolute_links
from knownfix.model.note import Note, NoteFile
from knownfix.model.urls import is_web_address
from knownfix.model.words import STOP_WORDS, words_of
from knownfix.sources.document import Document, Problem
from knownfix.sources.fields import clean

FOLDER = "notes"
SUFFIXES = (".md", ".markdown")

_MOST_BYTES = 100_000
_MOST_ENTRIES = 200
LONGEST_VALUE = 1000
_KEYS = ("title", "errors", "questions", "ignore", "fixed_in", "url", "source")
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_OPENING = re.compile(r"\s*+(?:#+ +(?P<heading>.*)\s++)?-{3,}[ \t]*\n")
_CLOSING = re.compile(r"^(?:-{3,}|\.{3})[ \t]*$", re.MULTILINE)
_EXAMPLES_KEY = re.compile(r"^[ \t\"']*(?:error|question)s?[\"' ]*:", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(r"#+ +(.*)\n*")
_DRAFT_MARK = re.compile(r"^<!-- Draft (?P<checksum>[\da-f]{8}):.*", re.MULTILINE)

_SETTING_OR_ITEM = re.compile(r"(?P<lead> *(?:- +|[A-Za-z][\w -]{0,20}: +))(?P<value>[^\s#].*)")
_COMMENT = r"(?:\s+#.*)?\s*"
# A backslash is kept unless it is plainly an escape, since Windows paths are full of them.
_DOUBLE = r'"(?>(?:[^"\\]|\\["\\]|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2})*)"'
_SINGLE = r"'(?>(?:[^']|'')*)'"
_WELL_QUOTED = re.compile(rf"(?:{_DOUBLE}|{_SINGLE}|[|>][+-]?){_COMMENT}")
# Not `'a' is not in 'b'`, whose first quotation ends before a space.
_ENCLOSED = re.compile(rf"""(["'])(?![^"']*\1[ :,](?! *#))(.*)\1{_COMMENT}""")
_LIST = re.compile(rf"\[(?:\s*[\"'].*|[^\[\]]*)\]{_COMMENT}|\[\s*")
_QUOTED_ITEM = re.compile(r"""[\[,]\s*["']""")
_SYNTAX = re.compile(r"""^(?:[\[\]{}*&!%@`|>,"']|[?-] )|:\s|:$|\s#""")


class _BadNoteError(Exception):
    def __init__(self, line: int, reason: str) -> None:
        self.line, self.reason = line, reason


class _Value(NamedTuple):
    text: str
    line: int


class UnclosedQuotationError(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def recognises(head: str) -> bool:
    head = head[:_MOST_BYTES].replace("\r", "\n")
    opening = _OPENING.match(head)
    return bool(opening and _EXAMPLES_KEY.search(_CLOSING.split(head[opening.end() :], 1)[0]))


def is_in_notes_folder(path: str) -> bool:
    """Such a file is meant as a note, whatever it holds."""
    return PurePath(path).parent.name == FOLDER and has_name_of_note(PurePath(path))


def has_name_of_note(path: PurePath) -> bool:
    return path.suffix.lower() in SUFFIXES and path.stem.lower() != "readme"


def read(document: Document) -> Iterator[NoteFile | Problem]:
    try:
        yield _note_file(document)
    except _BadNoteError as fault:
        yield Problem(f"{document.name}:{fault.line}", fault.reason)


def _note_file(document: Document) -> NoteFile:
    if len(document.content) > _MOST_BYTES:
        raise _BadNoteError(1, f"a note may have at most {_MOST_BYTES // 1000} kB")
    text = clean(decode_page(document.content))
    _refuse_unedited_draft(text)
    if not (opening := _OPENING.match(text)):
        raise _BadNoteError(1, "a note starts with a line `---`, and then its `errors:`")
    first_line = text.count("\n", 0, opening.end())
    if not (closing := _CLOSING.search(text, opening.end())):
        raise _BadNoteError(first_line, "no second line `---` closes this one")
    values = _front_matter(text[opening.end() : closing.start()], first_line + 1)
    entries, questions = _entries(values.pop("errors", [])), _questions(values.pop("questions", []))
    if not (entries or questions):
        raise _BadNoteError(first_line, "a note needs `errors:` or `questions:`, with an example")
    if len(entries) + len(questions) > _MOST_ENTRIES:
        raise _BadNoteError(first_line, f"a note may have at most {_MOST_ENTRIES} examples")
    settings = {key: _setting(key, given) for key, given in values.items() if given}
    title, body = settings.get("title") or opening["heading"], text[closing.end() :]
    body = _without_comments(body).strip("\n").rstrip()
    if not title and (heading := _HEADING.match(body)):
        title, body = heading[1], body[heading.end() :]
    title = (title or [*entries, *questions][0].text).strip()
    note = Note(
        name=_slug(title) if document.name.startswith("/dev/") else name_of(document.name),
        title=title,
        errors=tuple(entry.text for entry in entries),
        questions=tuple(question.text for question in questions),
        body=with_absolute_links(body, settings.get("url") or settings.get("source", "")),
        ignore=_TRUTHS[settings.get("ignore", "no").lower()],
        fixed_in=settings.get("fixed_in", ""),
        url=settings.get("url", ""),
        source=settings.get("source", ""),
    )
    if questions and not note.is_answer:
        raise _BadNoteError(questions[0].line, "questions need an answer, below the second `---`")
    return NoteFile(note, document.name, tuple(entry.line for entry in entries))


def draft_mark(text: str) -> str:
    """A line that keeps this text from being read as a note, until anything else is changed."""
    return f"<!-- Draft {_checksum(text)}: not used until you edit it, or delete this line. -->"


def _refuse_unedited_draft(text: str) -> None:
    mark = _DRAFT_MARK.search(text)
    if mark and mark["checksum"] == _checksum(text.replace(mark[0], "")):
        reason = "this draft has not been edited: rewrite its answer, or delete this line"
        raise _BadNoteError(text.count("\n", 0, mark.start()) + 1, reason)


def _checksum(text: str) -> str:
    """Editors change line ends and spacing by themselves."""
    return f"{crc32(''.join(clean(text).split()).encode()):08x}"


def name_of(path: str) -> str:
    return _slug(PurePath(path).stem)


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower()).strip("-") or "note"


def _front_matter(text: str, first_line: int) -> dict[str, list[_Value]]:
    """Every value stays text, so that version 2.10 is not the number 2.1."""
    values: dict[str, list[_Value]] = {}
    for key_node, node in _pairs(text, first_line):
        line = first_line + key_node.start_mark.line
        if (key := _key(key_node, line)) in values:
            raise _BadNoteError(line, f"`{key}` is given twice")
        values[key] = []
        for item in node.value if isinstance(node, yaml.SequenceNode) else [node]:
            line = first_line + item.start_mark.line
            if not isinstance(item, yaml.ScalarNode):
                raise _BadNoteError(line, f"`{key}` takes text: put it between single quotes")
            if len(item.value) > LONGEST_VALUE:
                raise _BadNoteError(line, f"this is over {LONGEST_VALUE:,} characters long")
            if item.value.strip() and (item.style or item.value not in ("~", "null")):
                values[key].append(_Value(clean(item.value).strip(), line))
    return values


def _pairs(text: str, first_line: int) -> list[tuple[yaml.Node, yaml.Node]]:
    try:
        root = yaml.compose(_with_text_quoted(text), yaml.BaseLoader)
    except UnclosedQuotationError as error:
        raise _BadNoteError(first_line + error.row, "this quotation is not closed") from None
    except yaml.MarkedYAMLError as error:
        row = error.problem_mark.line if error.problem_mark else 0
        raise _BadNoteError(first_line + row, f"this is not YAML ({error.problem})") from None
    except (yaml.YAMLError, RecursionError):
        raise _BadNoteError(first_line, "the lines between the two `---` are not YAML") from None
    if root is not None and not isinstance(root, yaml.MappingNode):
        raise _BadNoteError(first_line, "settings are written as `name: value`, with the space")
    return list(root.value) if root else []


def _key(node: yaml.Node, line: int) -> str:
    typed = node.value if isinstance(node, yaml.ScalarNode) else "?"
    key = re.sub("[ -]", "_", typed.lower())
    key += "s" * (key in ("error", "question"))
    if key not in _KEYS:
        close = get_close_matches(key, _KEYS, n=1)
        hint = f"did you mean `{close[0]}`?" if close else f"a note has {', '.join(_KEYS)}"
        raise _BadNoteError(line, f"unknown setting `{typed[:40]}`: {hint}")
    return key


def _questions(values: list[_Value]) -> list[_Value]:
    for text, line in values:
        if STOP_WORDS.issuperset(words_of(text)):
            raise _BadNoteError(line, too_broad(text, "nearly any question"))
    return [_Value(" ".join(text.split()), line) for text, line in values]


def _entries(values: list[_Value]) -> list[_Value]:
    for text, line in values:
        if "\n" in text:
            raise _BadNoteError(line, "an error is one line: give each line its own `- `")
        if is_too_broad(clean_text(text)):
            raise _BadNoteError(line, too_broad(text, "nearly any error"))
    return values


def too_broad(example: str, matched: str) -> str:
    return f"`{example[:80]}` is too broad, and would match {matched}: give more of the message"


def _setting(key: str, values: list[_Value]) -> str:
    text, line = " ".join(values[0].text.split()), values[0].line
    if values[1:]:
        raise _BadNoteError(line, f"`{key}` takes one value, not a list")
    if key == "ignore" and text.lower() not in _TRUTHS:
        raise _BadNoteError(line, "`ignore` is true or false")
    if key == "fixed_in" and not parsed(text):
        raise _BadNoteError(line, "`fixed_in` is a version, such as 2.4")
    if key == "url" and (not is_web_address(text) or " " in text):
        raise _BadNoteError(line, "`url` is an address that starts with https:// or http://")
    return text


def _without_comments(body: str) -> str:
    lines = body.split("\n")
    for token in reversed(MarkdownIt().parse(body) if "<!--" in body else []):
        if token.type == "html_block" and token.map and token.content.lstrip().startswith("<!--"):
            rest = token.content.partition("-->")[2].strip()
            lines[slice(*token.map)] = [rest] if rest else []
        elif token.type == "inline" and token.map:
            text = "\n".join(lines[slice(*token.map)])
            for child in token.children or ():
                if child.type == "html_inline" and child.content.startswith("<!--"):
                    text = text.replace(child.content, "", 1)
            lines[slice(*token.map)] = text.split("\n")
    return "\n".join(lines)


def _with_text_quoted(front_matter: str) -> str:
    """The same lines, with each value in quotes that YAML would refuse, cut or take apart."""
    return "\n".join(_quoted_lines(straighten(front_matter).expandtabs(2).split("\n")))


def _quoted_lines(lines: list[str]) -> Iterator[str]:
    """A value that goes on over several lines was written with care, and is left alone."""
    opening = None
    for row, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if opening and _continues(opening, line):
            yield line
            continue
        found = _SETTING_OR_ITEM.fullmatch(line)
        opening = line if found and _continues(line, following) else None
        yield found["lead"] + _quoted(found, row) if found and not opening else line


def _continues(opening: str, line: str) -> bool:
    text = line.lstrip()
    is_deeper = len(line) - len(text) > len(opening) - len(opening.lstrip())
    return bool(text) and is_deeper and not text.startswith(("- ", "#"))


def _quoted(found: re.Match[str], row: int) -> str:
    value = clean_text(found["value"]) if "\x1b" in found["value"] else found["value"]
    is_list = _EXAMPLES_KEY.match(found["lead"]) and _LIST.fullmatch(value)
    if is_list and "?" in value and not _QUOTED_ITEM.search(value):  # PyYAML stops at a bare "?"
        items = (item.strip().replace("'", "''") for item in value[1:].partition("]")[0].split(","))
        return "[{}]".format(", ".join(f"'{item}'" for item in items if item))
    if is_list or _WELL_QUOTED.fullmatch(value):
        return value
    if value.startswith(('"', "'")) and value.count(value[0]) == 1:
        raise UnclosedQuotationError(row)
    if enclosed := _ENCLOSED.fullmatch(value):
        text = enclosed[2]
    elif not _SYNTAX.search(text := re.split(r"\s#(?:\s|$)", value)[0].strip()):
        return text
    return "'{}'".format(text.replace("'", "''"))
