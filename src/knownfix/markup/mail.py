"""A mail's body to blocks, without list footers, disclaimers and signatures."""

import re
from collections.abc import Iterator, Sequence

from knownfix.markup.mail_quotes import passages, with_attributions_set_apart
from knownfix.markup.text import text_blocks, urls_in
from knownfix.model.thread import Block

# Pipermail's line between the parts of a message, and ours before an attached file.
_PART_HEADING = re.compile(r"^-{14} (next part|attachment: .*) -{14} *$", re.MULTILINE)

_NOTICE = re.compile(
    r"""^[ \t]{0,16}(?:
        \[\[alternative\ HTML\ version\ deleted\]\]
      | An?\ [^\n]{0,80}\ was\ scrubbed\.\.\.
        (?:\n(?:Name|Type|Size|Desc|URL|Url\ ?|From|Subject|Date):.*){0,8}
      | -{14}\ next\ part\ -{14}
      | (?:Sent\ from\ my|Get\ Outlook\ for|\[?You\ don.t\ often\ get\ email\ from)\ .{0,200}
      | [_-]{20,80}\ *\n.{0,120}(?:mailing\ list|[Tt]o\ unsubscribe,).{0,80}(?:\n.{1,1000}){1,4}
      | -----BEGIN\ PGP\ SIGNED\ MESSAGE-----(?:\nHash:.*)?
      | -----BEGIN\ PGP\ SIGNATURE-----(?:\n.{0,100}){0,30}?\n-----END\ PGP\ SIGNATURE-----
    )\ *$""",
    re.MULTILINE | re.VERBOSE,
)
_LEGAL_OPENING = re.compile(
    r"\b(?:this (?:e-?mail|message|communication|transmission)|diese (?:e-?mail|nachricht)"
    r"|ce (?:message|courriel)|est[ea] (?:mensa[jg]em?|correo)|dit bericht|questo messaggio)\b",
    re.IGNORECASE,
)
# One of these may be talk about an error message. Two mean a disclaimer or a filter's warning.
_LEGAL_TERM = re.compile(
    r"confiden[tcz]i|vertraulich|vertrouwelijk|privileg|addressee|intended recipient|destinata"
    r"|intended (?:solely|only|exclusively)|sole use|in error|by mistake|irrt.mlich|prohibited"
    r"|unauthori[sz]ed|(?:notify|tell) the sender|\{\{dropped:|nicht (?:gestattet|erlaubt)"
    r"|originated (?:from )?outside|external sender|(?:do not|don.t) (?:click|open)",
    re.IGNORECASE,
)
_LONGEST_DISCLAIMER = 3_000
_LONGEST_LEAD_IN = 60  # "NOTICE: The information contained in"

# Pipermail writes every "x@y" as "x at y", with the word of the list's language or of its owner.
# Only the shapes that cannot be English are turned back: "look at setup.py" has to stay.
_HIDDEN_AT = re.compile(
    r"""\ (?<=\w\ )(?:at|using|en|em|à|bei|op)\ (?=
        [\w.-]{1,64}(?::[~/][^\s#$]{0,200}[#$]|\ [^\s\]]{1,64}\][#$])  # a shell's prompt
      | (?:GLIBC|GLIBCXX|CXXABI|GCC|OPENSSL)_\d | plt\b | (?:PLT|GOTPCREL)\b  # a linker's symbol
      | [\w.-]{1,64}:\ Permission\ denied\ \(                               # ssh
      | [\w.-]{1,64}\.\w{2,8}:[\w.-]{1,64}/[\w./-]{1,200}\.git\b      # a git remote
      | [\w-]{1,64}\.service[:\]]                                           # a systemd unit
    )""",
    re.VERBOSE,
)

LONGEST_SIGNATURE = 20
# Without its trailing space, "--" is also how people and grep set things apart.
LONGEST_UNSURE_SIGNATURE = 8
_LONGEST_CARD_LINES = 40
_WIDEST_CARD_LINE = 120

_LIST_FOOTER = re.compile(r"You received this message because|To UNSUBSCRIBE, email", re.IGNORECASE)
_CONTACT = re.compile(
    r"(?i:\b(?:tel|(?:tele)?phone|ph|fax|mobile?|cell|office|voice)\b|^[TMP]\b)\W{1,12}"
    r"\d[\d ()./-]{6,}\d|(?<!\S)\+\d\d? [\d ()./-]{8,}\d"
    r"|^(?:(?:[A-Z][\w.-]*|of|for|and|&),? ){0,6}"
    r"(?:Department|Dept\.|Universit\S+|Institut\S*|INSTITU\S+|Professor|Faculty)(?!\S*[:=])"
)
_SIGN_OFF = re.compile(
    r"(?:(?:\w+ ){0,2}(?:regards|wishes)|best|cheers|(?:many )?thanks|sincerely|hth)\W*$", re.I
)
_AFTERTHOUGHT = re.compile(
    r"\s*(?:P\.? ?P?S\b|\[\d\]|\* checking)|.{0,200}\b(?:[Ee]rror|ERROR|Warning|WARNING|NOTE)\b"
)
_RUNNING_TEXT = re.compile(r"[a-z$]|\s|.*(?:[a-z]{2} [a-z]+[.?!:]|[;{}])\s*$")


def attachment_heading(file_name: str) -> str:
    """The line that a reader puts between a mail's text and that of an attached file."""
    return f"{'-' * 14} attachment: {file_name} {'-' * 14}"


def mail_blocks(body: str) -> list[Block]:
    """Own words as prose and code, the words of others as quotes, and no signatures or footers."""
    body = _restore_at_signs(body.replace("\r\n", "\n").replace("\xa0", " "))
    text, *parts = _PART_HEADING.split(body)
    blocks = list(_message_blocks(text))
    for heading, part in zip(parts[::2], parts[1::2], strict=True):
        if heading == "next part":
            blocks += _message_blocks(part)
        elif part.strip():
            blocks.append(Block("code", part.strip("\n")))
    return blocks


def _message_blocks(text: str) -> Iterator[Block]:
    for kind, lines in passages(with_attributions_set_apart(text).split("\n")):
        if kind == "own":
            own = _without_signature(_without_disclaimers(_without_notices(lines)))
            yield from text_blocks("\n".join(own))
        elif words := "\n".join(_without_notices(lines)).strip("\n").rstrip():
            yield Block("quote" if kind == "quote" else "code", words, urls_in(words))


def _restore_at_signs(text: str) -> str:
    return _HIDDEN_AT.sub("@", text)


def _without_notices(lines: Sequence[str]) -> list[str]:
    """The lines less list footers, PGP armour and the notices of parts that were taken out."""
    return _NOTICE.sub("", "\n".join(lines)).split("\n")


def _without_disclaimers(lines: Sequence[str]) -> list[str]:
    return "\n\n".join(map(_up_to_disclaimer, "\n".join(lines).split("\n\n"))).split("\n")


def _up_to_disclaimer(paragraph: str) -> str:
    opening = _LEGAL_OPENING.search(paragraph, max(len(paragraph) - _LONGEST_DISCLAIMER, 0))
    if opening is None:
        return paragraph
    start = paragraph.rfind("\n", 0, opening.start()) + 1
    if opening.start() - start > _LONGEST_LEAD_IN:  # the sender's own words are on the same line
        start = opening.start()
    terms = {term.lower() for term in _LEGAL_TERM.findall(paragraph, start)}
    return paragraph[:start].rstrip("\n *_=-") if len(terms) >= 2 else paragraph


def _without_signature(lines: Sequence[str]) -> Sequence[str]:
    return _up_to_business_card(_up_to_dashes(lines))


def _up_to_business_card(lines: Sequence[str]) -> Sequence[str]:
    """A telephone number or an employer near the end, with no postscript or log below it."""
    start = len(lines)
    for index in reversed(range(max(len(lines) - _LONGEST_CARD_LINES, 0), len(lines))):
        line = lines[index].strip()
        if _AFTERTHOUGHT.match(line):
            break
        if len(line) <= _WIDEST_CARD_LINE and _CONTACT.search(line) and not _is_sentence(line):
            start = index
    if start == len(lines) or not any(_ends_message(line) for line in lines[:start][-8:]):
        return lines
    while start and lines[start - 1].strip() and not _SIGN_OFF.match(lines[start - 1]):
        if _RUNNING_TEXT.match(lines[start - 1][-_WIDEST_CARD_LINE:]):
            break
        start -= 1
    return lines[:start]


def _is_sentence(line: str) -> bool:
    return bool(re.search(r"\b(?:I|[Ww]e|you|is|are|was|has|have)\b", line))


def _ends_message(line: str) -> bool:
    """A sign-off, a first name alone, or a rule."""
    words = line.strip()[:_WIDEST_CARD_LINE]
    return bool(_SIGN_OFF.match(words) or re.fullmatch(r"[-/]? ?[A-Z][\w?]+|[-_*=~]{3,}", words))


def _up_to_dashes(lines: Sequence[str]) -> Sequence[str]:
    """A passage up to its signature, which can only be short and at its end."""
    end, below = len(lines), 0
    for index in reversed(range(len(lines))):
        line = lines[index]
        if line == "-- " or (line.strip() == "--" and _opens_signature(lines, index, below)):
            end, below = index, 0
        elif line.strip():
            below += 1
            if below > LONGEST_SIGNATURE:
                break
    return lines[:end]


def _opens_signature(lines: Sequence[str], index: int, below: int) -> bool:
    following = lines[index + 1] if index + 1 < len(lines) else ""
    if _LIST_FOOTER.match(following):
        return True
    above = lines[index - 1].strip() if index else ""
    return below <= LONGEST_UNSURE_SIGNATURE and len(above.split()) <= 3 and above[-1:] != ":"
