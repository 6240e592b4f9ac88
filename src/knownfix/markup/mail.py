"""A mail's body: the author's own words, told from what they quote."""

import re
from collections.abc import Iterator

from knownfix.markup.links import urls_in
from knownfix.markup.mail_attributions import with_attributions_set_apart
from knownfix.markup.mail_clutter import restore_at_signs, without_disclaimers, without_notices
from knownfix.markup.mail_quotes import passages
from knownfix.markup.mail_signatures import without_signature
from knownfix.markup.text import text_blocks
from knownfix.model.thread import Block

# Pipermail's line between the parts of a message, and ours before an attached file.
_PART_HEADING = re.compile(r"^-{14} (next part|attachment: .*) -{14} *$", re.MULTILINE)


def attachment_heading(file_name: str) -> str:
    """The line that a reader puts between a mail's text and that of an attached file."""
    return f"{'-' * 14} attachment: {file_name} {'-' * 14}"


def mail_blocks(body: str) -> list[Block]:
    """Own words as prose and code, the words of others as quotes, and no signatures or footers."""
    body = restore_at_signs(body.replace("\r\n", "\n").replace("\xa0", " "))
    text, *parts = _PART_HEADING.split(body)
    blocks = list(_message_blocks(text))
    for heading, part in zip(parts[::2], parts[1::2], strict=True):
        if heading == "next part":
            blocks += _message_blocks(part)
        elif part.strip():
            blocks.append(Block("code", part.strip("\n")))
    return blocks


def _message_blocks(text: str) -> Iterator[Block]:
    for kind, lines in passages(with_attributions_set_apart(text).split("\n")):
        if kind == "own":
            own = without_signature(without_disclaimers(without_notices(lines)))
            yield from text_blocks("\n".join(own))
        elif words := "\n".join(without_notices(lines)).strip("\n").rstrip():
            yield Block("quote" if kind == "quote" else "code", words, urls_in(words))
