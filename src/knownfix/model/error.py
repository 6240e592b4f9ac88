"""An error, as found in a log, a paste or a post."""

from dataclasses import dataclass

# What a signature or a family has in place of a part that varies.
MASK = r"<(?:addr|dir|hash|host|id|n|name|time|tmp|user)>"


@dataclass(frozen=True, slots=True, kw_only=True)
class Error:
    """A message line, with what identifies it."""

    line: str  # as printed, less colours and prefixes
    line_number: int
    signature: str  # the same wherever this problem happens, and for no other problem
    kind: str  # the group of tools that prints it, such as "python" or "linker"
    code: str = ""  # such as "E0308" or "errno 28"
    frames: tuple[str, ...] = ()  # the telling functions of its backtrace, innermost first
    context: str = ""  # the cleaned lines that belong to it, itself included
    generic: bool = False  # unrelated problems print this too, so it proves no match
    consequence: bool = False  # it only follows from another error of the same text
    family: str = ""  # the signature with its names and numbers masked too


def is_specific(error: Error) -> bool:
    """Whether sharing this error says that two people have the same problem."""
    return not (error.generic or error.consequence)
