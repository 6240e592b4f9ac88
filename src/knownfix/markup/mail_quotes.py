"""Who wrote each line of a mail: its sender, someone quoted, or a program after its prompt."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import Literal

from knownfix.markup.mail_attributions import attribution_at, ends_attribution, is_gap

Kind = Literal["own", "quote", "session"]
_Label = Kind | Literal["attribution"]

_WRAP_WIDTH = 60
_MOST_MARKS = 50

_STATEMENT = re.compile(
    r"""\ {0,8}(?:>|>>>)\ (?:
        \ *[\w.:$]+\( | \ *(?:if|for|while)\ \(           # a call or a loop
      | \ *[\w.$\[\]]+\ ?(?:<-|=\ ) | \ *\#               # an assignment, a comment
      | import\ [\w.]+$ | from\ [\w.]+\ import\           # Python
      | Task\ : | \S+(?:@|\ at\ )\d+\.\d+\.\d+\ \S+       # Gradle, npm
    )""",
    re.VERBOSE,
)
_NAME_TO_PRINT = re.compile(r"> [a-z][\w.$]* *$")
_R_OUTPUT = re.compile(r"\s*(?:\[1\] |Error(?::| in )|Warning messages?:)|\+ ")
_UNUSUAL_MARK = re.compile(r" ?(\||:>|[A-Z][a-z]{1,15}>)[ >]([^|]*)$")
_PERSONAL = re.compile(r"\b(?:I|[Yy]ou|[Ww]e|[Mm]y)\b[ ']")
# BitBake puts a bar before each line of a failed task's log.
_BARRED_LOG = re.compile(r"\| (?:DEBUG|NOTE|WARNING|ERROR): |\| .{0,200}\berror: ")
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
    """The marks of this mail. A bar or "Name>" is one after an attribution, or before talk."""
    marks = [">"]
    written = [line for line in lines if line.strip()]
    if not any(map(_BARRED_LOG.match, written)):
        unusual = filter(None, map(_UNUSUAL_MARK.match, written))
        talk = (found[1] for found in unusual if _PERSONAL.search(found[2]))
        marks += map(re.escape, islice(talk, _MOST_MARKS))
    for line, following in pairwise(written):
        if following.lstrip().startswith("|") and ends_attribution(line):
            marks.append(r"\|")
        elif line.startswith(">>>>> "):  # Emacs' Supercite
            marks.append(r"[A-Z][\w-]{0,20}>")
    return re.compile(rf"^(?:[ \t]{{0,8}}(?:{'|'.join(sorted(set(marks)))}))+ ?")


def _label_attributions(lines: Sequence[str], labels: list[_Label]) -> None:
    """Find the lines that bring in a quote, and label the quotes that have no marks."""
    first_written = next((i for i, line in enumerate(lines) if line.strip()), 0)
    for index in range(len(lines)):
        is_own = labels[index] == "own" or _closes_address(lines, labels, index)
        if not is_own or not (found := attribution_at(lines, index)):
            continue
        body = next((i for i in range(found.end, len(lines)) if not is_gap(lines[i])), len(lines))
        is_marked = body < len(lines) and labels[body] == "quote"
        if not (is_marked or found.is_certain):
            continue  # "the compiler said:"
        labels[found.start : body] = ["attribution"] * (body - found.start)
        if not is_marked:
            until = _end_of_unmarked_quote(lines, body, is_top_post=found.start > first_written)
            labels[body:until] = ["quote"] * (until - body)


def _closes_address(lines: Sequence[str], labels: list[_Label], index: int) -> bool:
    """In "> wrote:" below the sender's own line, the ">" is the end of a wrapped address."""
    return index > 0 and labels[index - 1] == "own" and lines[index].strip() == "> wrote:"


def _end_of_unmarked_quote(lines: Sequence[str], start: int, *, is_top_post: bool) -> int:
    """An indented quote ends with its indentation, and one below the reply with the mail.

    Of any other there is no telling, and it is better to keep too much as the sender's own.
    """
    if start < len(lines) and lines[start].startswith(("  ", "\t")):
        return next((i for i in range(start, len(lines)) if lines[i][:1].strip()), len(lines))
    return len(lines) if is_top_post else start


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
    if any(
        _SENTENCE.match(line) or line.startswith(("> >", "> Error", "> ____")) for line in typed
    ):
        return False
    output = lines[end] if end < len(lines) else ""
    if _R_OUTPUT.match(output) or (output.strip() and _NAME_TO_PRINT.match(lines[start])):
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
