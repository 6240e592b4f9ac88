"""The text of a fix: plain paragraphs, with code between Markdown fences."""

import re
from collections.abc import Iterable

from knownfix.model.thread import Block

_FENCE = "```"


def as_text(blocks: Iterable[Block]) -> str:
    """Join blocks so that `as_blocks` can tell their code from their prose again."""
    return "\n\n".join(_written(block) for block in blocks if block.text.strip())


def as_blocks(text: str) -> list[Block]:
    """The paragraphs and the code of a text that `as_text` wrote."""
    blocks: list[Block] = []
    lines: list[str] = []
    fence = ""
    for line in text.split("\n"):
        if line == fence or (not fence and _is_fence(line)):
            blocks.append(Block("code" if fence else "prose", "\n".join(lines)))
            lines, fence = [], "" if fence else line
        else:
            lines.append(line)
    blocks.append(Block("code" if fence else "prose", "\n".join(lines)))
    return [block for block in blocks if block.text.strip()]


def _written(block: Block) -> str:
    text = block.text.strip("\n")
    if block.kind == "code":
        longest = max(map(len, re.findall("`+", text)), default=0)
        fence = "`" * max(longest + 1, len(_FENCE))
        return f"{fence}\n{text}\n{fence}"
    # A line of prose that looks like a fence is indented, so that it opens none.
    return "\n".join(f" {line}" if line.startswith(_FENCE) else line for line in text.split("\n"))


def _is_fence(line: str) -> bool:
    return line.startswith(_FENCE) and not line.strip("`")
