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


def fix_lines(fix: Fix, *notes: str) -> list[str]:
    """A fix with its evidence, its words and its link."""
    return [*fix_heading(fix, *notes), *fix_words(fix), *fix_evidence(fix)]


def fix_heading(fix: Fix, *notes: str) -> Iterator[str]:
    heading = styled(wording.fix_heading(fix), "bold", _colour(fix))
    yield dotted(
        heading, styled(clipped(fix.author, 30), "dim"), styled(fix.created_at[:10], "dim")
    )
    yield from (styled(line, "bold") for line in wrapped(" ".join(filter(None, notes))))


def fix_words(fix: Fix) -> Iterator[str]:
    bar = styled("│ ", _colour(fix))
    for block in as_blocks(fix.text):
        margin = "" if block.kind == "code" else bar  # which would be copied with a command
        yield from (joined(margin, line) for line in block_lines([block]))


def fix_evidence(fix: Fix, *, briefly: bool = False) -> Iterator[str]:
    def quoted(label: str, words: str) -> list[str]:
        room = width() - len(INDENT) - len(label) - 4
        return [f"{label}: “{clipped(words, room)}”"] if briefly else wrapped(f"{label}: “{words}”")

    if not fix.url.startswith(NOTE_SCHEME):  # nothing opens that
        yield styled(fix.url, "blue")
    if fix.via:
        yield joined(styled("From another thread: ", "dim"), styled(fix.via, "blue"))
    if fix.confirmation:
        yield from (styled(line, "dim") for line in quoted("Confirmed", fix.confirmation))
    if fix.objection:
        yield from (styled(w, "red") for w in quoted("Later reported not to work", fix.objection))
        yield styled(fix.objection_url, "blue")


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
    return "green" if fix.is_known else "yellow"
