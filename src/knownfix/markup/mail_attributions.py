"""The lines that bring in a quote: "On Monday X wrote:", or the headers that Outlook repeats."""

import re
from collections.abc import Sequence
from typing import NamedTuple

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


def with_attributions_set_apart(text: str) -> str:
    return _RUN_ON.sub(r"\1\n", text)


def attribution_at(lines: Sequence[str], index: int) -> Attribution | None:
    """The "X wrote:" that ends in this line, or the repeated headers that start in it."""
    above = lines[index - 1] if index else ""
    if _TIME_ALONE.fullmatch(above) and ends_attribution(f"{above} {lines[index]}"):
        return Attribution(index - 1, index + 1, is_certain=True)
    if ends_attribution(lines[index]):
        return _sentence_ending_at(lines, index)
    if _MAIL_HEADER.match(lines[index]) or _ORIGINAL.match(lines[index]):
        return _headers_starting_at(lines, index)
    return None


def ends_attribution(line: str) -> bool:
    if not line.rstrip(" \t?").endswith((":", "：")):
        return False
    return bool(_WROTE.search(line[-200:]) or _TIME_AND_ADDRESS.search(line[-300:]))


def is_gap(line: str) -> bool:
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
