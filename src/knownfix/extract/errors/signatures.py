"""The readable text that is the same wherever a problem happens, and for no other problem."""

from collections.abc import Sequence

from knownfix.extract.errors.commonplace import is_commonplace, is_verdict
from knownfix.extract.errors.lookalikes import is_tools_complaint
from knownfix.extract.errors.masking import mask
from knownfix.extract.errors.matching import LONGEST_LINE, RuleMatch
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.summaries import CUT_SHORT
from knownfix.extract.errors.steps import LAST_WORDS
from knownfix.extract.errors.trouble import has_trouble, is_grave

_LONGEST = 300
_FRAMES = 2
# What one version or set-up of a tool adds to a message, and another leaves out.
_TRIMMINGS = Pattern(
    r"^'(?=.*',(?: \S+:\d+|$))|',(?: \S+:\d+.*)?$",  # older Rust: panicked at 'why', a.rs:1
    r"[.;,]? \(?[Dd]id you mean.*",
    r" \[(?:-[Wf][^\]]*|recovered|[^\]]*\.\w+proj)\]$| -> \[Help \d\]$",
    r" [-=*]{3,}$",
    r" \(try [^()]*\)$| \[repeated \d[^\]]*\]$",
    r"(?:\.  ?Stop\.|, referenced from:.*)$",
)
_EXCEPTION = r"[\w.$]*\w(?:Error|Exception)"
# An exception that only passes on another: "LoadError: MethodError: no method".
_OUTER_EXCEPTIONS = Pattern(rf"^(?:{_EXCEPTION}: )+(?={_EXCEPTION}: \S)")
_PLACE = Pattern(
    r"(?:^|(?<=^error: ))\[?\S+\.\w+:(?:\d[\d.:-]*[:\]]|\[\d+,\d+\]) +(?=\S+ \S)",
    r"(?<=\)) at line \d+(?=: )",
)
# A process's number, an ornament or the line of a script, before the message.
_LEAD_IN = Pattern(r"^(?:==<n>==|\*{3}|=+>+|at line <n>:) +(?=\S+ \S)")
_PLAIN_LABEL = Pattern(r"(?i)(?:(?:fatal |CMake )?error ?: |fatal: |E: )+")


def signature_of(
    match: RuleMatch, rest: str, context: str, frames: Sequence[str], below: Sequence[str]
) -> tuple[str, bool]:
    """The signature, and whether it is generic even with all that the lines below can add."""
    rule, found = match.rule, match.found
    parts = found.groupdict("") | {
        "head": "" if rule.heading else found[0],
        "rest": _TRIMMINGS.sub("", rest),
    }
    masked = mask(_PLACE.sub("", rule.signature.format_map(parts)[:LONGEST_LINE]))
    signature = _LEAD_IN.sub("", _OUTER_EXCEPTIONS.sub("", _unlabelled(masked)))
    signature = signature[:_LONGEST].strip(" .:,;")
    if rule.is_summary or rule in (LAST_WORDS, CUT_SHORT) or is_verdict(signature):
        return signature, True
    if not is_commonplace(signature):
        return signature, False
    if rule.detail and (detail := rule.detail.search("\n".join([context, *below]))):
        return f"{signature}: {mask(detail[detail.lastindex or 0])}"[:_LONGEST], False
    if frames:
        return f"{signature} in {' < '.join(frames[:_FRAMES])}", False
    if not rule.crash and (explanation := next(filter(_is_explanation, below), "")):
        return f"{signature}: {mask(explanation).strip(' .')}"[:_LONGEST], False
    return signature, True


def _is_explanation(line: str) -> bool:
    line = line.strip()
    is_sentence = line[:1].isupper() and line.count(" ") > 3 and not line.endswith(":")
    return is_sentence and has_trouble(line) and is_tools_complaint(line)


def _unlabelled(signature: str) -> str:
    """People paste a message with its label or without. A very short one needs it to be read."""
    if not (label := _PLAIN_LABEL.match(signature)):
        return signature
    text = signature[label.end() :]
    # Older versions of git began with a capital. Grave words are found without the label too,
    # and must then have the same signature.
    if label[0] == "fatal: " and text.partition(" ")[0].istitle() and not is_grave(text):
        text = text[0].lower() + text[1:]
    return text if text.count(" ") > 1 else text and f"error: {text}"
