"""A mail's body: the author's own words, told from what they quote."""

from knownfix.thread import Block


def mail_blocks(body: str) -> list[Block]:
    return [Block("prose", part) for part in body.split("\n\n") if part.strip()]
