"""Find the errors in a paste, a log or a post, most telling first."""

import re
from collections.abc import Iterable, Sequence

from knownfix.extract.error import Error
from knownfix.thread import Block

__all__ = ["clean_text", "errors_in_blocks", "find_errors", "scan_log"]


def clean_text(text: str) -> str:
    text = re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", text).replace("\r\n", "\n")
    return re.sub(r"(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ", "", text)


def find_errors(text: str) -> list[Error]:
    found: dict[str, Error] = {}
    for number, line in enumerate(clean_text(text).split("\n"), 1):
        line = line[:500]
        if match := re.search(r"\b\w*(?:[Ee]rror|ERROR|Exception|panic|fatal)(?:\[\w+\])?: .+", line):
            signature = re.sub(r"0x[0-9a-f]+|[\w.~-]*/\S*/|:\d+", "", match[0])
            error = Error(line=line, line_number=number, signature=signature, kind="other", context=line)
            found.setdefault(signature, error)
    return list(found.values())


def scan_log(chunks: Iterable[str]) -> list[Error]:
    return find_errors("".join(chunks))


def errors_in_blocks(blocks: Sequence[Block]) -> list[Error]:
    return find_errors("\n\n".join(block.text for block in blocks))
