"""Who wrote each line of a mail: its sender, someone quoted, or a program after its prompt."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import Literal

Kind = Literal["own", "quote", "session"]
_Label = Kind | Literal["attribution"]

_WRAP_WIDTH = 60
_LONGEST_HEADER_BLOCK = 12

_WROTE = re.compile(
    r"(?:\b(?:wrote|writes|said|a écrit|escribió|escreveu|ha scritto|napisał\(?a?\)?|пишет|писал)"
    r"|\b(?:schrieb|schreef|skrev|Quoting)\b.{0,120}|写道)\s?[:：]\s*$"
)
_WHEN_OR_WHO = re.compile(
    r"\d:\d\d|\b(?:19|20)\d\d\b|\d/\d\d?/\d|<.{1,80}(?:@| at | using ).{1,80}>"
)
_OPENS_ATTRIBUTION = re.compile(r"\s*(?:On|Am|Le|El|Em|Op|Il|Den|At|In article|In message) \S")
_DATED_ATTRIBUTION = re.compile(r"\s*\d{4}[-/]\d\d?[-/]\d\d? .{0,160}>:\s*$")
_ORIGINAL = re.compile(
    r"\s*(?:-{2,40} ?(?:(?:original|forwarded|reply) message|(?:ursprüngliche|weitergeleitete) "
    r"nachricht|message d'origine|mensaje original|messaggio originale|原始邮件) ?-{2,40}"
    r"|begin forwarded message:)\s*$",
    re.IGNORECASE,
)
_FROM = re.compile(r"\s*\*?(?:From|Von|De|Da|Van|Från|Fra|Od|От|发件人) ?[:：]")
_SENT = re.compile(
    r"\s*\*?(?:Sent|Date|Gesendet|Datum|Envoyé|Enviad[oa](?: el| em)?|Inviato|Verzonden|Skickat"
    r"|Sendt|Отправлено|发送时间) ?[:：]"
)
_RULE = re.compile(r"\s*[_-]{10,}\s*$")
_STATEMENT = re.compile(
    r"""\ {0,8}(?:>|>>>)\ (?:
        \ *[\w.:$]+\ ?\(.*[(),{].{0,40}$ | \ *[\w.:$]+\(  # a call, in R or Python
      | \ *[\w.$\[\]]+\ ?(?:<-|=\ ) | \ *\#               # an assignment, a comment
      | import\ [\w.]+$ | from\ [\w.]+\ import\           # Python
      | Task\ : | \S+(?:@|\ at\ )\d+\.\d+\.\d+\ \S+       # Gradle, npm
    )""",
    re.VERBOSE,
)
_R_OUTPUT = re.compile(r"\s*(?:\[1\] |Error(?::| in )|Warning messages?:)|\+ ")
_SENTENCE = re.compile(r"[> ]*(?:[A-Za-z',]+ ){6}")


def passages(lines: Sequence[str]) -> Iterator[tuple[Kind, list[str]]]:
    """Runs of lines by one hand. Quotes lose their marks, and "X wrote:" lines are left out."""
    marks = _quote_marks(lines)
    labels: list[_Label] = ["quote" if marks.match(line) else "own" for line in lines]
    _label_attributions(lines, labels)
    _label_sessions(lines, labels)
    _label_wrapped_tails(lines, labels)
    for label, start, end in _runs(labels):
        if label == "quote":
            yield label, [marks.sub("", line, count=1) for line in lines[start:end]]
        elif label != "attribution":
            yield label, list(lines[start:end])


def _runs(labels: Sequence[_Label]) -> list[tuple[_Label, int, int]]:
    runs, start = [], 0
    for label, run in groupby(labels):
        end = start + len(list(run))
        runs.append((label, start, end))
        start = end
    return runs


def _quote_marks(lines: Sequence[str]) -> re.Pattern[str]:
    """The marks of this mail. A bar or "Name>" is one only where an attribution brings it in."""
    marks = [">"]
    written = [line for line in lines if line.strip()]
    for line, following in pairwise(written):
        if following.lstrip().startswith("|") and _ends_attribution(line):
            marks.append(r"\|")
        elif line.startswith(">>>>> "):  # Emacs' Supercite
            marks.append(r"[A-Z][\w-]{0,20}>")
    return re.compile(rf"^(?:[ \t]{{0,8}}(?:{'|'.join(sorted(set(marks)))}))+ ?")


def _ends_attribution(line: str) -> bool:
    if not line.rstrip().endswith((":", "：")):
        return False
    return bool(_WROTE.search(line[-200:]) or _DATED_ATTRIBUTION.match(line))


def _label_attributions(lines: Sequence[str], labels: list[_Label]) -> None:
    """Find the lines that bring in a quote, and label the quotes that have no marks."""
    for index, line in enumerate(lines):
        if labels[index] != "own" or not (span := _attribution_at(lines, labels, index)):
            continue
        start, end = span
        body = next((i for i in range(end, len(lines)) if lines[i].strip()), len(lines))
        is_marked = body < len(lines) and labels[body] == "quote"
        if not is_marked and _ends_attribution(line):
            if not _WHEN_OR_WHO.search(" ".join(lines[start:end])[:400]):
                continue  # "the compiler said:"
            if not _OPENS_ATTRIBUTION.match(lines[start]) and "<" not in line:
                continue
        labels[start:body] = ["attribution"] * (body - start)
        if not is_marked:
            until = _end_of_unmarked_quote(lines, body)
            labels[body:until] = ["quote"] * (until - body)


def _attribution_at(
    lines: Sequence[str], labels: Sequence[_Label], index: int
) -> tuple[int, int] | None:
    """The lines of an "X wrote:" that ends here, or of Outlook's headers that start here."""
    line = lines[index]
    if _ends_attribution(line):
        for start in range(index, max(index - 3, -1), -1):
            if labels[start] != "own" or not lines[start].strip():
                break
            if _OPENS_ATTRIBUTION.match(lines[start]) and _WHEN_OR_WHO.search(lines[start][:200]):
                return start, index + 1
        return index, index + 1
    following = lines[index + 1 : index + _LONGEST_HEADER_BLOCK]
    if _FROM.match(line) and any(map(_SENT.match, following[:4])):
        start = index - 1 if index and _RULE.match(lines[index - 1]) else index
    elif _ORIGINAL.match(line):
        start = index
        if not following or not _FROM.match(following[0]):
            return start, index + 1
    else:
        return None
    length = next((i for i, header in enumerate(following) if not header.strip()), 0)
    return start, index + 1 + length


def _end_of_unmarked_quote(lines: Sequence[str], start: int) -> int:
    """An indented quote ends with its indentation. Any other is the rest of the mail."""
    if start < len(lines) and lines[start].startswith(("  ", "\t")):
        return next((i for i in range(start, len(lines)) if lines[i][:1].strip()), len(lines))
    return len(lines)


def _label_sessions(lines: Sequence[str], labels: list[_Label]) -> None:
    """R's and Python's prompts look like quote marks. A session takes its output with it."""
    is_reply = "attribution" in labels
    for label, start, end in _runs(labels):
        if label != "quote" or (start and labels[start - 1] == "attribution"):
            continue
        if _is_session(lines, start, end, is_reply=is_reply):
            while end < len(lines) and labels[end] == "own" and lines[end].strip():
                end += 1
            labels[start:end] = ["session"] * (end - start)


def _is_session(lines: Sequence[str], start: int, end: int, *, is_reply: bool) -> bool:
    typed = [line[:300] for line in lines[start:end] if line.strip("> ")]
    if any(_SENTENCE.match(line) or line.startswith(("> >", "> Error")) for line in typed):
        return False
    output = lines[end] if end < len(lines) else ""
    if _R_OUTPUT.match(output):
        return True
    statements = sum(bool(_STATEMENT.match(line)) for line in typed)
    before = "".join(lines[max(start - 2, 0) : start]).rstrip()
    # In a reply, lines of code on their own are more likely the ones being discussed.
    is_shown = not is_reply or bool(output.strip()) or before.endswith(":")
    return is_shown and statements > 0 and statements >= len(typed) / 2


def _label_wrapped_tails(lines: Sequence[str], labels: list[_Label]) -> None:
    """Some clients wrap a long quoted line, and put no mark before the words left over."""
    for index in range(1, len(lines) - 1):
        if (
            labels[index - 1 : index + 2] == ["quote", "own", "quote"]
            and len(lines[index - 1]) >= _WRAP_WIDTH
            and lines[index][:1].islower()
            and len(lines[index].split()) <= 3
        ):
            labels[index] = "quote"
