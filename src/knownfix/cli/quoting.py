"""Posts and fixes, as the terminal quotes them."""

from collections.abc import Iterable, Iterator

from knownfix.cli.screen import clipped, width, wrapped
from knownfix.cli.terminal import Style, joined, styled
from knownfix.extract.quotation import as_blocks
from knownfix.model import wording
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.thread import Block

INDENT = "   "


def fix_lines(fix: Fix) -> Iterator[str]:
    """A thread's own fix, with its evidence, its words and its link."""
    yield dotted(fix_heading(fix), *byline(fix))
    yield from (*release_lines(fix), *fix_words(fix), *reactions(fix), *link_lines(fix))


def fix_heading(fix: Fix) -> str:
    return styled(wording.fix_heading(fix), "bold", _colour(fix))


def byline(fix: Fix) -> list[str]:
    return [styled(part, "dim") for part in (clipped(fix.author, 20), fix.created_at[:10])]


def release_lines(fix: Fix) -> Iterator[str]:
    return (styled(line, "bold") for line in wrapped(wording.release_advice(fix)))


def fix_words(fix: Fix) -> Iterator[str]:
    return (line for block in as_blocks(fix.text) for line in quoted_lines(fix, block))


def quoted_lines(fix: Fix, block: Block) -> list[str]:
    margin = "" if block.kind == "code" else bar(fix)  # which would be copied with a command
    return [joined(margin, line) for line in block_lines([block])]


def bar(fix: Fix) -> str:
    return styled("│ ", _colour(fix))


def reactions(fix: Fix, *, briefly: bool = False) -> Iterator[str]:
    """The words of whoever said that it worked, or that it did not."""

    def quoted(label: str, words: str) -> list[str]:
        room = width() - len(INDENT) - len(label) - 4
        return [f"{label}: “{clipped(words, room)}”"] if briefly else wrapped(f"{label}: “{words}”")

    if fix.confirmation:
        yield from (styled(line, "dim") for line in quoted(wording.CONFIRMED, fix.confirmation))
    if fix.objection:
        yield from (styled(line, "red") for line in quoted(wording.OBJECTED, fix.objection))
        yield styled(fix.objection_url, "blue")


def link_lines(fix: Fix) -> Iterator[str]:
    if not fix.url.startswith(NOTE_SCHEME):  # nothing opens that
        yield styled(fix.url, "blue")
    if fix.via:
        yield joined(styled("From another thread: ", "dim"), styled(fix.via, "blue"))


def block_lines(blocks: Iterable[Block]) -> Iterator[str]:
    """Prose is wrapped to the window. Code never is, so that it can be copied."""
    for block in blocks:
        lines = block.text.strip("\n").split("\n")
        if block.kind == "code":
            yield from (styled(f"    {line}", "cyan") for line in lines)
        elif block.kind == "quote":
            yield from (styled(f"> {part}", "dim") for line in lines for part in wrapped(line))
        else:
            yield from (part for line in lines for part in wrapped(line))


def dotted(*parts: str) -> str:
    return joined(*parts, between=styled(" · ", "dim"))


def indented(lines: Iterable[str]) -> list[str]:
    return [joined(INDENT, line) for line in lines]


def _colour(fix: Fix) -> Style:
    return "green" if wording.is_fix(fix) else "yellow"
