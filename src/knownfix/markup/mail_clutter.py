"""What clients, lists and archives do to a mail's text, and how to undo it."""

import re
from collections.abc import Sequence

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
# One of these may be talk about an error message. Two are a lawyer's, or a mail filter's.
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


def restore_at_signs(text: str) -> str:
    return _HIDDEN_AT.sub("@", text)


def without_notices(lines: Sequence[str]) -> list[str]:
    """The lines less list footers, PGP armour and the notices of parts that were taken out."""
    return _NOTICE.sub("", "\n".join(lines)).split("\n")


def without_disclaimers(lines: Sequence[str]) -> list[str]:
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
