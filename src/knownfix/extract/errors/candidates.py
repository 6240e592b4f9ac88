"""Turn a matched line into a candidate, with its whole message, context and signature."""

from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from knownfix.extract.errors import context, lookalikes
from knownfix.extract.errors.cleanup import Record, straighten, undo_typography
from knownfix.extract.errors.matcher import LONGEST_LINE, RuleMatch
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.general import CAUSE_BELOW, LAST_WORDS
from knownfix.extract.errors.rules.rule import SYMPTOM, Rule
from knownfix.extract.errors.signatures import family_of, is_announcement, is_verdict, signature_of
from knownfix.extract.errors.structure import completion
from knownfix.model.error import Error

_FOREIGN_FRAME = Pattern(
    r"(?P<node>(?:\.[cm]?[jt]sx?|node:[\w/]+):\d+:\d)",
    r"(?P<jvm>\.(?:java|kt|scala):\d+\))",
    r"(?P<dotnet>\.cs:line \d)",
)
_ABORT = Pattern(r"(?:Fatal Python error: )?(?:Abort(?:ed| trap)|SIGABRT)\b")
_LINES_BELOW = 7
_LINES_ABOVE = 10
_INTRODUCES_CAUSE = Pattern(
    r"(?i:caused by|root cause|inner ?exception)\b|---> |[╰├]─▶|[1-9]: (?![<\w]+::)"
)


class Output(NamedTuple):
    """A text, or one window on a long log."""

    lines: Sequence[str]
    records: Mapping[int, Record]
    prose: Set[int]
    offset: int


class Candidate(NamedTuple):
    """What may be an error, at one place in a text."""

    error: Error
    rule: Rule
    message: str  # less its label
    first_row: int  # of its context
    message_end: int  # the last row of its message
    last_row: int
    indent: int
    level: str  # that its logger gave it, if any
    above: str  # the nearest line above its context
    is_wrapper: bool  # it says that something failed, and leaves the reason to another line
    is_survived: bool  # a test went on to pass
    is_ignored: bool  # its program says that it went on
    is_logged: bool  # it is in or just below an application's log record, as a caught exception is
    fields_above: float  # the share of the lines above a guess that are a report
    lines_before: int  # since the output began, up to a few
    lines_after: int  # until the output ends
    ends_well: bool  # its program went on to finish

    @property
    def is_doubtful(self) -> bool:
        """Whether it may be no failure at all."""
        if self.rule.is_guess:
            return not self.rule.crash
        is_coped_with = self.is_ignored or (self.is_mild and not self.error.frames)
        return is_coped_with and self.rule.kind != "test" and not self.rule.is_summary

    @property
    def is_talk(self) -> bool:
        """Whether it is a guess that a person might have written."""
        is_plain = self.rule.is_guess and not (self.rule.crash or self.level)
        return is_plain and not lookalikes.is_machine_made(self.error.line)

    @property
    def is_mild(self) -> bool:
        return self.level in ("warning", "info")

    @property
    def row(self) -> int:
        return self.error.line_number - 1


class _Message(NamedTuple):
    line: str
    rest: str
    last_row: int


def describe(match: RuleMatch, output: Output, neighbours: range) -> Candidate | None:
    """The candidate, unless its label has no message. It may take in the rows of `neighbours`."""
    rule, lines, offset = match.rule, output.lines, output.offset
    line, rest, message_end = _whole_message(match, lines, neighbours.stop)
    if rule.below and not rest.strip() and rule.kind != "python":
        return None
    first, last = match.row, message_end
    if not rule.is_summary or rule.kind == "python":
        first = context.first_row(lines, match.row, neighbours.start)
        last = context.last_row(lines, message_end, neighbours.stop, crash=rule.crash)
    belonging = undo_typography(context.excerpt(lines[first : last + 1])) if last > first else line
    frames = context.telling_frames(belonging) if last > first else ()
    below = _output_below(message_end, neighbours.stop, output)
    signature, generic = signature_of(match, rest, belonging, frames, below)
    if not signature or (
        generic and rule.is_guess and rule is not LAST_WORDS and signature.count(" ") < 2
    ):
        return None
    error = Error(
        line=line,
        line_number=offset + match.row + 1,
        signature=signature,
        family=family_of(signature),
        kind=_language(belonging) if rule.kind == "python" else rule.kind,
        code=(match.found.groupdict().get("code") or "").replace("Errno", "errno"),
        frames=frames,
        context=belonging,
        generic=generic,
    )
    record, after = output.records.get(match.row), range(last + 1, len(lines))
    end = _up_to_prose(after, output).stop if output.prose else len(lines)
    above, before = context.line_above(lines, first), _output_above(first, output)
    is_ignored = _is_ignored(match, above if before else "", below[0] if below else "")
    may_end_well = rule.is_guess or is_ignored or record is not None
    return Candidate(
        error=error,
        rule=rule,
        message=rest,
        first_row=offset + first,
        message_end=offset + message_end,
        last_row=offset + last,
        indent=context.indent_of(lines[match.row]),
        level=record.level if record else "",
        above=above,
        is_wrapper=_is_wrapper(error, rule),
        is_survived=not (rule.kind == "test" or rule.is_summary)
        and context.ends_in_a_pass(lines, last),
        is_ignored=is_ignored,
        is_logged=_is_logged(output, first),
        fields_above=lookalikes.share_of_fields(before) if rule.is_guess else 0,
        lines_before=len(before),
        lines_after=end - last - 1,
        ends_well=may_end_well and context.ends_well(lines[max(last + 1, end - 4) : end]),
    )


def _is_wrapper(error: Error, rule: Rule) -> bool:
    is_progress = rule.strength == SYMPTOM and error.signature.startswith("FAIL: ")
    if rule.is_summary or is_progress:  # a runner gives the reasons when all tests have run
        return True
    if error.line.endswith(":") and error.kind != "test":  # a heading that nothing completed
        return True
    if _ABORT.match(error.signature) or (error.kind == "signal" and not error.frames):
        return True  # a program aborts for a reason, and a bare signal gives none
    return error.generic and (is_verdict(error.signature) or is_announcement(error.signature))


def _is_logged(output: Output, row: int) -> bool:
    """A build tool prints a level alone. An application adds a thread, a category or a place."""
    record = output.records.get(row)
    for above in (row - 1, row - 2):
        record = record or output.records.get(above)
    return record is not None and len(record.prefix.strip()) > len("[WARNING]  ")


def _is_ignored(match: RuleMatch, above: str, below: str) -> bool:
    """The program may say so in a heading, before the message, or in a closing clause."""
    line, kind = match.found.string, match.rule.kind
    lead = line[: match.found.start()]
    if kind == "test" or match.rule.is_summary:
        return False
    return (
        above.startswith("Exception ignored")
        or (above.endswith(":") and ("Warning: " in above or lookalikes.says_it_was_ignored(above)))
        or (" " in lead and lookalikes.says_it_was_ignored(lead))
        or (kind in ("other", "system", "loader") and lookalikes.says_how_it_copes(line, below))
    )


def _output_above(row: int, output: Output) -> list[str]:
    rows = range(row - 1, max(row - 1 - _LINES_ABOVE, -1), -1)
    return [output.lines[r] for r in _up_to_prose(rows, output)]


def _output_below(row: int, ceiling: int, output: Output) -> list[str]:
    rows = range(row + 1, min(row + 1 + _LINES_BELOW, ceiling))
    return [output.lines[r][:300] for r in _up_to_prose(rows, output)]


def _up_to_prose(rows: range, output: Output) -> range:
    return range(rows.start, next(filter(output.prose.__contains__, rows), rows.stop), rows.step)


def _language(belonging: str) -> str:
    """Many languages print an exception as Python does, but not its frames."""
    frame = _FOREIGN_FRAME.search(belonging) if "\n" in belonging else None
    return (frame and frame.lastgroup) or "python"


def _whole_message(match: RuleMatch, lines: Sequence[str], ceiling: int) -> _Message:
    found, last = match.found, match.row + match.height - 1
    lead, tail = found.string[: found.start()], found.string[found.end() :]
    in_sentence, added = context.is_sentence(lead), []
    is_open = found.string.endswith(":") or (match.rule.below and not tail.strip())
    if is_open and not in_sentence and not match.rule.is_summary and match.rule.kind != "test":
        completed, last = completion(lines, last, ceiling)
        added.append(completed)
    if _may_be_wrapped(match.rule):
        row, last = last, context.last_wrapped(lines, last, ceiling)
        added += [line.strip()[:LONGEST_LINE] for line in lines[row + 1 : last + 1]]
    following = "".join(f" {part}" for part in added if part)
    printed, tail, start = match.printed + following, tail + straighten(following), 0
    if in_sentence:
        start, tail = found.start(), context.within_sentence(lead, tail)
    elif lead.startswith(("`", '"', "*")) and (quoted := context.within_quotes(lead, tail)):
        start, tail = len(lead) - len(lead.lstrip('`"*')), quoted
    rest = context.within_line(tail)
    return _Message(printed[start : found.end() + len(rest)], rest, last)


def _may_be_wrapped(rule: Rule) -> bool:
    """These come from CI logs and seldom from mail, so their next line is another line."""
    return not (rule.is_summary or rule is LAST_WORDS or rule.kind in ("lint", "format", "links"))


def names_a_cause(candidate: Candidate) -> bool:
    """Whether its tool introduces it as the cause of the error above."""
    return bool(
        _INTRODUCES_CAUSE.match(candidate.error.line) or CAUSE_BELOW.pattern.match(candidate.above)
    )


def is_failed_test(candidate: Candidate) -> bool:
    return candidate.rule.kind == "test" and candidate.error.signature.startswith("FAIL: ")
