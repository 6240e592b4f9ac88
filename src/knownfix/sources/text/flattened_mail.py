"""A mail copied from an archive page, where its lines ran together into one."""

import re

_ATTRIBUTION = re.compile(r"(?:wrote|writes|said|écrit ?|schrieb[^:\n]{0,80}|escribió):\s{1,4}>")
_ATTACHMENT_NOTICE = re.compile(r"^Attachment:\s+\S.{0,200}\nDescription:.*\n?", re.MULTILINE)
_BEFORE_QUOTE_MARKS = re.compile(r" (?=>++(?: |$))")
_SIGNATURE = re.compile(r" -- (?=(?:(?! -- )[^\n]){1,200}\Z)")
_SENTENCE_END = re.compile(r"[.?!:)] (?=[A-Z])")
_WRAPPED_WIDTH = 80


def is_copied_mail(text: str) -> bool:
    return bool(_ATTRIBUTION.search(text) or _ATTACHMENT_NOTICE.search(text))


def restore_lines(text: str) -> str:
    """The mail's body, with each quoted line and the author's own words on lines of their own."""
    body = _ATTACHMENT_NOTICE.sub("", text).strip()
    if "\n>" in body:  # it kept its lines
        return body
    body = _BEFORE_QUOTE_MARKS.sub("\n", _SIGNATURE.sub("\n-- \n", body))
    return "\n".join(_without_reply(line) for line in body.split("\n"))


def _without_reply(line: str) -> str:
    """A quoted line too long for a mail has run on into the reply, most likely at a full stop."""
    words = line.lstrip(">")
    if words == line or len(words) <= _WRAPPED_WIDTH + 20:
        return line
    ends = [end.end() for end in _SENTENCE_END.finditer(line, 0, _WRAPPED_WIDTH + 2)]
    cut = ends[-1] if ends else line.rfind(" ", 0, _WRAPPED_WIDTH)
    return f"{line[:cut].rstrip()}\n\n{line[cut:].lstrip()}"
