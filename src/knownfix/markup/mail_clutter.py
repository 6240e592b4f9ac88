"""What clients, lists and archives do to a mail's text, and how to undo it."""

import re
from collections.abc import Sequence

LONGEST_SIGNATURE = 20
# Without its trailing space, "--" is also how people and grep set things apart.
LONGEST_UNSURE_SIGNATURE = 8

_NOTICE = re.compile(
    r"""^[ \t]{0,16}(?:
        \[\[alternative\ HTML\ version\ deleted\]\]
      | An?\ [^\n]{0,80}\ was\ scrubbed\.\.\.
        (?:\n(?:Name|Type|Size|Desc|URL|Url\ ?|From|Subject|Date):.*){0,8}
      | -{14}\ next\ part\ -{14}
      | (?:Sent\ from\ my|Get\ Outlook\ for)\ .{0,80}
      | [_-]{20,80}\ *\n.{0,120}(?:mailing\ list|[Tt]o\ unsubscribe,).{0,80}(?:\n.{1,200}){1,4}
      | -----BEGIN\ PGP\ SIGNED\ MESSAGE-----(?:\nHash:.*)?
      | -----BEGIN\ PGP\ SIGNATURE-----(?:\n.{0,100}){0,30}?\n-----END\ PGP\ SIGNATURE-----
    )\ *$""",
    re.MULTILINE | re.VERBOSE,
)
_LIST_FOOTER = re.compile(r"You received this message because|To UNSUBSCRIBE, email", re.IGNORECASE)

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


def without_signature(lines: Sequence[str]) -> Sequence[str]:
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
