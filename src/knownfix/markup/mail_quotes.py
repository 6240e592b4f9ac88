"""Tell the own lines of a mail from quotations, "X wrote:" lines and console sessions."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise
from typing import Literal, NamedTuple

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

_LONGEST_ATTRIBUTION = 3
_LONGEST_SCATTERED_ATTRIBUTION = 7
_LONGEST_HEADER_BLOCK = 24
_LONGEST_WRAPPED_HEADER = 3

# Pipermail writes "?" for each letter outside ASCII, and for no-break spaces.
_WROTE_LAST = r"wrote|writes|said|a [é?]crit|escribi[ó?]|escreveu|ha scritto|napisa[ł?]\(?a?\)?"
_WROTE = re.compile(
    rf"(?:\b(?:{_WROTE_LAST}|пишет|писал)"
    r"|\b(?:schrieb|schreef|skrev|Quoting)\b.{0,120}|写道)[\s?]?[:：][\s?]*$"
)
_WHEN_OR_WHO = re.compile(
    r"\d:\d\d|\b(?:19|20)\d\d\b|\d/\d\d?/\d|<.{1,80}(?:@| at | using ).{1,80}>"
)
_OPENS_ATTRIBUTION = re.compile(
    r"[\s?]*(?:On|Am|Le|El|Em|Op|Il|Den|At|In article|In message)[ ?]\S"
)
_FULL_NAME_WROTE = re.compile(r'"?(?!The )(?:[A-Z][\w.-]*"? (?:\(.{0,80}\) )?){2,4}wr[io]tes?:')
# A time, an address and a colon are an attribution in any language.
_TIME_AND_ADDRESS = re.compile(r"\d:\d\d\b[^<]{0,100}<[^>]{1,160}(?:@| at )[^>]{1,80}>.{0,20}:\s*$")
# Claws Mail gives the time a line of its own, above the address.
_TIME_ALONE = re.compile(r".{0,40}\d:\d\d:\d\d [+-]\d{4}(?: \(\w+\))? *")
_ORIGINAL_RULE = (
    r"-{2,40} ?(?:(?:original|forwarded|reply) message|(?:urspr[ü?]ngliche|weitergeleitete) "
    r"nachricht|message (?:d'origine|transf.r.)|mail original|mensaje (?:original|reenviado)"
    r"|mensagem original|messaggio originale|oorspronkelijk bericht|原始邮件) ?-{2,40}"
)
_ORIGINAL = re.compile(rf"\s*(?:{_ORIGINAL_RULE}|begin forwarded message:)\s*$", re.IGNORECASE)
# Phones run the quoted mail on in the line that brings it in.
_RUN_ON = re.compile(
    rf"^((?i:{_ORIGINAL_RULE})(?=\w)"
    rf"| {{0,4}}(?:On|Le|El) [^<\n]{{10,120}}<[^>\n]{{5,120}}> (?:{_WROTE_LAST}) ?:(?=  +\S)) *",
    re.MULTILINE,
)
_FROM_OR_SUBJECT = (
    "From|Von|De|Da|Van|Fr[å?]n|Fra|Od|От|发件人"
    "|Subject|Betreff|Objet|Asunto|Assunto|Oggetto|Onderwerp|Тема|主题"
)
_OTHER_HEADERS = (
    "Sent|Date|To|C[Cc]|Reply-To|Message-I[Dd]|Received|Gesendet|Datum|An|Envoy[é?]|[À?]|Enviad[oa]"
    "(?: el| em)?|Fecha|Para|Inviato|A|Verzonden|Aan"
    "|Skickat|Sendt|Till?|Отправлено|Кому|发送时间|收件人"
)
_MAIL_HEADER = re.compile(rf"\s*\*?(?:({_FROM_OR_SUBJECT})|{_OTHER_HEADERS})[ ?]?\*?[:：]")
_HEADER = re.compile(r"\s*\*?[^\s:]{1,14}(?: \w\w)? ?[:：]")
_RULE = re.compile(r"\s*[_-]{10,}\s*$")
_GAP = re.compile(
    r"\s*(?:[\[<(] ?(?:[.…]+|[\w ]{0,20}(?:snip|delet|cut|trim)[\w ]{0,20}) ?[\]>)]|[.…?]+)?", re.I
)


class Attribution(NamedTuple):
    start: int
    end: int
    is_certain: bool  # even if no marked quote follows


def passages(lines: Sequence[str]) -> Iterator[tuple[Kind, list[str]]]:
    """Runs of lines by one author. Quotes lose their marks, and "X wrote:" lines are left out."""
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
        if following.lstrip().startswith("|") and _ends_attribution(line):
            marks.append(r"\|")
        elif line.startswith(">>>>> "):  # Emacs' Supercite
            marks.append(r"[A-Z][\w-]{0,20}>")
    return re.compile(rf"^(?:[ \t]{{0,8}}(?:{'|'.join(sorted(set(marks)))}))+ ?")


def _label_attributions(lines: Sequence[str], labels: list[_Label]) -> None:
    """Find the lines that bring in a quote, and label the quotes that have no marks."""
    first_written = next((i for i, line in enumerate(lines) if line.strip()), 0)
    for index in range(len(lines)):
        is_own = labels[index] == "own" or _closes_address(lines, labels, index)
        if not is_own or not (found := _attribution_at(lines, index)):
            continue
        body = next((i for i in range(found.end, len(lines)) if not _is_gap(lines[i])), len(lines))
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


def with_attributions_set_apart(text: str) -> str:
    return _RUN_ON.sub(r"\1\n", text)


def _attribution_at(lines: Sequence[str], index: int) -> Attribution | None:
    """The "X wrote:" that ends in this line, or the repeated headers that start in it."""
    above = lines[index - 1] if index else ""
    if _TIME_ALONE.fullmatch(above) and _ends_attribution(f"{above} {lines[index]}"):
        return Attribution(index - 1, index + 1, is_certain=True)
    if _ends_attribution(lines[index]):
        return _sentence_ending_at(lines, index)
    if _MAIL_HEADER.match(lines[index]) or _ORIGINAL.match(lines[index]):
        return _headers_starting_at(lines, index)
    return None


def _ends_attribution(line: str) -> bool:
    if not line.rstrip(" \t?").endswith((":", "：")):
        return False
    return bool(_WROTE.search(line[-200:]) or _TIME_AND_ADDRESS.search(line[-300:]))


def _is_gap(line: str) -> bool:
    """Whether a line is blank, or only says that something was left out."""
    return bool(_GAP.fullmatch(line.strip()))


def _sentence_ending_at(lines: Sequence[str], last: int) -> Attribution:
    # A mail address that was a link can scatter the sentence over lines, blank ones among them.
    is_scattered = lines[last].startswith(">") or len(lines[last].split()) <= 2
    longest = _LONGEST_SCATTERED_ATTRIBUTION if is_scattered else _LONGEST_ATTRIBUTION
    for start in range(last, max(last - longest, -1), -1):
        line = lines[start]
        if start < last and (line.lstrip().startswith(">") or not (line.strip() or is_scattered)):
            break
        if _OPENS_ATTRIBUTION.match(line) and _WHEN_OR_WHO.search(line[:200]):
            return Attribution(start, last + 1, is_certain=True)
    has_address = "<" in lines[last] and bool(_WHEN_OR_WHO.search(lines[last][:200]))
    following = next((line for line in lines[last + 1 : last + 3] if line.strip()), "")
    is_indented_name = following[:1].isspace() and bool(_FULL_NAME_WROTE.match(lines[last]))
    return Attribution(last, last + 1, is_certain=has_address or is_indented_name)


def _headers_starting_at(lines: Sequence[str], first: int) -> Attribution | None:
    end = _end_of_headers(lines, first)
    block = lines[first:end]
    known = [header for line in block if (header := _MAIL_HEADER.match(line))]
    # The other headers may be in a language that we do not know.
    has_sender = len(block) >= 3 and bool(_WHEN_OR_WHO.search(block[0][:200]))
    is_mail = any(header[1] for header in known) and (len(known) >= 3 or has_sender)
    is_patch = any("[PATCH" in line and "Re:" not in line for line in block)
    if is_patch or not (is_mail or _ORIGINAL.match(lines[first])):
        return None
    start = first - 1 if first and _RULE.match(lines[first - 1]) else first
    return Attribution(start, end, is_certain=True)


def _end_of_headers(lines: Sequence[str], first: int) -> int:
    """A well-known header may follow blank lines, or the wrapped rest of a list of recipients."""
    end = first + 1
    for index in range(first + 1, min(first + _LONGEST_HEADER_BLOCK, len(lines))):
        if index - end > _LONGEST_WRAPPED_HEADER:
            break
        if _MAIL_HEADER.match(lines[index]) or (index == end and _HEADER.match(lines[index])):
            end = index + 1
    return end
