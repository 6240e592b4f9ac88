"""Turn a spotted line into an error: its whole message, context, frames and signature."""

from collections.abc import Sequence
from typing import NamedTuple

from knownfix.extract.errors import context, message
from knownfix.extract.errors.cleaning import straighten, undo_typography
from knownfix.extract.errors.commonplace import is_commonplace
from knownfix.extract.errors.families import family_of
from knownfix.extract.errors.frames import telling_frames
from knownfix.extract.errors.masking import mask
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import Rule
from knownfix.extract.errors.rules.summaries import CUT_SHORT
from knownfix.extract.errors.spotting import LONGEST_LINE, RuleMatch
from knownfix.extract.errors.steps import LAST_WORDS
from knownfix.model.error import Error

_LONGEST_SIGNATURE = 300
_FRAMES_IN_SIGNATURE = 2
# What one version or set-up of a tool adds to a message, and another leaves out.
_TRIMMINGS = Pattern(
    r"^'(?=.*',(?: \S+:\d+|$))|',(?: \S+:\d+.*)?$",  # older Rust: panicked at 'why', a.rs:1
    r"[.;,]? \(?[Dd]id you mean.*",
    r" \[(?:-[Wf][^\]]*|recovered|[^\]]*\.\w+proj)\]$",
    r"(?:\.  ?Stop\.|, referenced from:)$",
)
_PLAIN_LABEL = Pattern(r"(?i)(?:(?:fatal |CMake )?error ?: |fatal: |E: )+")
_FOREIGN_FRAME = Pattern(
    r"(?P<node>(?:\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d)",
    r"(?P<jvm>\.(?:java|kt|scala):\d+\))",
    r"(?P<dotnet>\.cs:line \d)",
)


class Sighting(NamedTuple):
    """An error at one place in a text."""

    error: Error
    rule: Rule
    first_row: int  # of its context
    message_end: int  # the last row of its message
    last_row: int
    is_survived: bool  # a test went on to pass


class _Message(NamedTuple):
    line: str
    rest: str
    last_row: int


def describe(
    spot: RuleMatch, lines: Sequence[str], neighbours: range, offset: int
) -> Sighting | None:
    """The error, unless its label has no message. It may take in the rows of `neighbours`."""
    rule = spot.rule
    line, rest, message_end = _whole_message(spot, lines, neighbours.stop)
    if rule.below and not rest.strip() and rule.kind != "python":
        return None
    first, last = spot.row, message_end
    if not rule.is_summary or rule.kind == "python":
        first = context.first_row(lines, spot.row, neighbours.start)
        last = context.last_row(lines, message_end, neighbours.stop, crash=rule.crash)
    belonging = undo_typography(context.excerpt(lines[first : last + 1])) if last > first else line
    frames = telling_frames(belonging) if last > first else ()
    signature, generic = _signature(spot, rest, belonging, frames)
    if not signature:
        return None
    error = Error(
        line=line,
        line_number=offset + spot.row + 1,
        signature=signature,
        kind=_language(belonging) if rule.kind == "python" else rule.kind,
        code=(spot.found.groupdict().get("code") or "").replace("Errno", "errno"),
        frames=frames,
        context=belonging,
        generic=generic,
        family=family_of(signature),
    )
    is_survived = rule.kind != "test" and context.ends_in_a_pass(lines, last)
    return Sighting(error, rule, offset + first, offset + message_end, offset + last, is_survived)


def _language(belonging: str) -> str:
    """Many languages print an exception as Python does, but not its frames."""
    frame = _FOREIGN_FRAME.search(belonging) if "\n" in belonging else None
    return (frame and frame.lastgroup) or "python"


def _whole_message(spot: RuleMatch, lines: Sequence[str], ceiling: int) -> _Message:
    found, row = spot.found, spot.row + spot.height - 1
    lead, tail, printed = found.string[: found.start()], found.string[found.end() :], spot.printed
    last = row
    if spot.rule.below and not tail.strip() and not message.is_sentence(lead):
        last = message.line_below(lines, row, ceiling)
    if _may_be_wrapped(spot.rule):
        last = message.last_wrapped(lines, last, ceiling)
    for following in lines[row + 1 : last + 1]:
        if following := following.strip()[:LONGEST_LINE]:
            printed, tail = f"{printed} {following}", f"{tail} {straighten(following)}"
    start = 0
    if message.is_sentence(lead):
        start, tail = found.start(), message.within_sentence(lead, tail)
    elif lead.startswith(("`", '"', "*")) and (quoted := message.within_quotes(lead, tail)):
        start, tail = len(lead) - len(lead.lstrip('`"*')), quoted
    rest = message.within_line(tail)
    return _Message(printed[start : found.end() + len(rest)], rest, last)


def _may_be_wrapped(rule: Rule) -> bool:
    """These come from CI logs and seldom from mail, so their next line is another line."""
    return not (rule.is_summary or rule is LAST_WORDS or rule.kind in ("lint", "format", "links"))


def _unlabelled(signature: str) -> str:
    """People paste a message with its label or without. A very short one needs it to be read."""
    if not (label := _PLAIN_LABEL.match(signature)):
        return signature
    text = signature[label.end() :]
    return text if text.count(" ") > 1 else f"error: {text}"


def _signature(
    spot: RuleMatch, rest: str, belonging: str, frames: Sequence[str]
) -> tuple[str, bool]:
    """The signature, and whether it is generic even with all that the context can add."""
    rule, found = spot.rule, spot.found
    parts = found.groupdict("") | {
        "head": "" if rule.heading else found[0],
        "rest": _TRIMMINGS.sub("", rest),
    }
    masked = mask(rule.signature.format_map(parts)[:LONGEST_LINE])
    signature = _unlabelled(masked)[:_LONGEST_SIGNATURE].strip(" .:,;")
    if rule.is_summary or rule in (LAST_WORDS, CUT_SHORT):
        return signature, True
    if not is_commonplace(signature):
        return signature, False
    if rule.detail and (detail := rule.detail.search(belonging)):
        return f"{signature}: {mask(detail[0])}"[:_LONGEST_SIGNATURE], False
    if frames:
        return f"{signature} in {' < '.join(frames[:_FRAMES_IN_SIGNATURE])}", False
    return signature, True
