"""People's mail addresses, however they are spelled, told from the other uses of `@`.

The search is for the sign and the host. Only then is the mailbox sought, in the few
characters before them, so that the time stays linear.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from publicsuffixlist import PublicSuffixList

from knownfix.redaction.secrets import Finders, Span

_REACH = 160
_HOST = r"(?P<host>(?:[^\W_][\w-]{0,62}+\.){1,8}(?P<ending>[^\W\d_]{2,24}+))(?!\d)"
_MAILBOX = re.compile(r"(?<![\w.+%-])[.+%-]*+(?P<name>\w[\w.+%-]*+(?:'[\w.+%-]++)?)[\\@]?\Z")

_SIGN = r"@(?: ?\n[>| ]{1,20}+)?|＠|%40|%2540|&(?:amp;)?(?:#0*64|#[xX]0*40|commat);|\\u0040"
_SIGNED = re.compile(rf"(?:{_SIGN}){_HOST}")
# These look like domains, but far more often end a file, an attribute or a tag: `x@meta.data`.
_CODE_ENDINGS = re.compile(r"zip|[gx]z|mov|target|data|dot|next|map|java", re.IGNORECASE)
# A company's own network, any country's or a misspelt one, and one that ran into the next word.
_UNLISTED_ENDING = re.compile(
    r"example|test|invalid|internal|intranet|lan|corp|home|(?:com|org|net|edu|gov)(?![a-z]).*"
    r"|(?:[a-z]{2}|[A-Z]{2})(?![A-Za-z]).*"
)
_CODE_WORDS = frozenset({"self", "this", "return", "np"})
_REMARK = re.compile(r"\([A-Za-z]{4,20}[ )]")
_SCRIPT = re.compile(r"[^.]+\.(?:js|ts|go|rb|rd|el)", re.IGNORECASE)
# These end domains as well as files, so it takes a file's name or a place in it to tell.
_FILE_OR_DOMAIN = re.compile(r"[^.]+\.(?:py|so|sh|md)|.+\.run", re.IGNORECASE)
_FILE_NAME = re.compile(r"lib.*\.so|(?:main|setup|build|install|readme|test)\.|.*_", re.IGNORECASE)
_PLACE_IN_FILE = re.compile(r"[:.]\d|[(/+#]|,? line \d")
_SERVICE_LOGINS = frozenset({"git", "hg", "svn"})
# After a login on a machine: a prompt, a remote path, or the words of ssh.
_AFTER_LOGIN = re.compile(r":[~/]|:[\w.-]{1,99}/|: Permission denied|'s password| \S{1,64}\][#$]")
# In `ftp://user@host/`, unlike in `ftp://user@host:password@proxy/`, the host is the URL's own.
_AFTER_URL_HOST = re.compile(r"(?::\d{1,5})?(?![:@%\w])")
# A login command, a variable, and a list's own name in the address of its archive.
_BEFORE_LOGIN = re.compile(
    r"(?:\b(?:ssh|sftp|ssh-copy-id)(?: -\w{1,4}(?: [^\s-]\S{0,80})?){0,6} "
    r"|\$|/list/|mail-archive\.com/)\Z"
)

# Archives and people write a word for the sign. Mail wraps and quotes lines on either side of it.
_GAP = r"(?: | ?\n[>| ]{0,20}+)"
_SPELLED = re.compile(
    rf"(?:{_GAP}(?:at|AT|using|en|em|à|bei|op|chez){_GAP}|(?P<sure> ?[(\[{{_](?i:at)[)\]}}_] ?))"
    rf"(?!www\.){_HOST}(?![/(]|\.\w|:\d| line \d)"
)
# Among words, only the commonest endings tell a host from `data.table` or `setup.cfg`.
_USUAL_DOMAIN = re.compile(
    r"[a-z]{2}|com|org|net|edu|gov|mil|int|info|biz|name|dev|xyz|email|cat|eus|example|test",
    re.IGNORECASE,
)
_PROVIDER = re.compile(r"(?:\w{0,8}mail|yahoo|outlook|gmx|proton|icloud)\.")
_BEFORE_ADDRESS = re.compile(r"(?:<|&lt;|mailto:|(?i:e-?mail|from|to|cc|contact|author): *)\Z")
_PLAIN_WORD = re.compile(
    r"look(?:s|ed|ing)?|available|hosted|found|here|is|are|was|am|them|up|out|by|of|when|see"
    r"|server|site|page|folks|people|account|repo|repository|issue|error|fail(?:s|ed|ing)?|package",
    re.IGNORECASE,
)

# "x at y dot org", "x [at] y [dot] org".
_ALL_SPELLED = re.compile(
    r"[ (\[{]{1,3}at[ )\]}]{1,3}"
    r"(?:[\w-]{1,63}+(?:\.|[ (\[{]{1,3}dot[ )\]}]{1,3})){0,6}"
    r"[\w-]{1,63}+[ (\[{]{1,3}dot[ )\]}]{1,3}(?:com|org|net|edu|gov|info|[a-z]{2})\b",
    re.IGNORECASE,
)
# Some archives swap letters for signs as well: "m@ry @end|ng |rom ex@mp|e@org".
_SCRAMBLED = re.compile(rf"{_GAP}@end[i|]ng{_GAP}[f|]rom{_GAP}[\w@|.-]{{1,100}}")
_SCRAMBLED_MAILBOX = re.compile(r"(?<![\w@|.+-])(?P<name>[\w@|.+-]++)\Z")

# Is this an address? It is given the mailbox, and the sign with the host.
_Judge = Callable[[re.Match[str], re.Match[str]], bool]


def address_finders(*, from_archive: bool) -> Finders:
    places: list[tuple[re.Pattern[str], re.Pattern[str], _Judge]] = [
        (_SCRAMBLED_MAILBOX, _SCRAMBLED, lambda mailbox, host: True),
        (_MAILBOX, _ALL_SPELLED, lambda mailbox, host: True),
        (_MAILBOX, _SIGNED, _is_signed_address),
        (_MAILBOX, _SPELLED, _is_archived_address if from_archive else _is_spelled_out),
    ]
    return {hosts: partial(_find, mailboxes, hosts, judge) for mailboxes, hosts, judge in places}


def _find(
    mailboxes: re.Pattern[str], hosts: re.Pattern[str], judge: _Judge, text: str
) -> Iterator[Span]:
    position = 0
    for host in hosts.finditer(text):
        start = max(position, host.start() - _REACH)
        mailbox = mailboxes.search(text[start : host.start()])
        if mailbox and judge(mailbox, host):
            position = host.end()
            yield start + mailbox.start("name"), position


def _is_signed_address(mailbox: re.Match[str], host: re.Match[str]) -> bool:
    return not (
        mailbox["name"] in _SERVICE_LOGINS
        or mailbox["name"].endswith(".git")  # a repository, and after it a branch
        or _is_code(mailbox, host)
        or not _is_mail_domain(mailbox, host)
        or _is_file(mailbox, host)
        or _AFTER_LOGIN.match(host.string, host.end())
        or _BEFORE_LOGIN.search(_before(mailbox))
        or (_before(mailbox).endswith("://") and _AFTER_URL_HOST.match(host.string, host.end()))
    )


def _is_file(mailbox: re.Match[str], host: re.Match[str]) -> bool:
    name = host["host"]
    if not _FILE_OR_DOMAIN.fullmatch(name) or _BEFORE_ADDRESS.search(_before(mailbox)):
        return bool(_SCRIPT.fullmatch(name))
    is_sentence = host[0][0].isspace()  # "it stops at run.sh"
    return bool(
        is_sentence or _FILE_NAME.match(name) or _PLACE_IN_FILE.match(host.string, host.end())
    )


def _is_mail_domain(mailbox: re.Match[str], host: re.Match[str]) -> bool:
    ending = host["ending"]
    if _CODE_ENDINGS.fullmatch(ending):
        return False
    return bool(
        _public_suffixes().publicsuffix(ending)
        or _UNLISTED_ENDING.fullmatch(ending)
        or _PROVIDER.match(host["host"])
        or _BEFORE_ADDRESS.search(_before(mailbox))
    )


@cache
def _public_suffixes() -> PublicSuffixList:
    return PublicSuffixList(accept_unknown=False, only_icann=True)


def _is_code(mailbox: re.Match[str], host: re.Match[str]) -> bool:
    """Whether it is code, as `A@B.mT`, `x@self.id` and `grad@inputs.to(device)` are."""
    if mailbox["name"] in _CODE_WORDS or host["host"].partition(".")[0] in _CODE_WORDS:
        return True
    is_called = host.string.startswith("(", host.end())
    has_letters = len(mailbox["name"]) == host["host"].index(".") == 1
    is_domain = _USUAL_DOMAIN.fullmatch(host["ending"]) and host["ending"].islower()
    has_remark = _REMARK.match(host.string, host.end())  # "x@y.tech(work)"
    is_method = not (is_domain or has_remark) or host["ending"] in ("to", "mm", "mv")
    return is_method if is_called else has_letters and not is_domain


def _is_spelled_out(mailbox: re.Match[str], host: re.Match[str]) -> bool:
    """Whether words such as "x at y.org" cannot be part of a sentence."""
    if host["sure"] or _BEFORE_ADDRESS.search(_before(mailbox)):
        return _is_signed_address(mailbox, host)
    is_no_word = not mailbox["name"].rstrip(".").replace("-", "").isalpha()
    return bool(is_no_word or _PROVIDER.match(host["host"])) and _could_be_address(mailbox, host)


def _is_archived_address(mailbox: re.Match[str], host: re.Match[str]) -> bool:
    return _is_spelled_out(mailbox, host) or (
        not _PLAIN_WORD.fullmatch(mailbox["name"]) and _could_be_address(mailbox, host)
    )


def _could_be_address(mailbox: re.Match[str], host: re.Match[str]) -> bool:
    # Flattened HTML can run the next word into an address, but its provider still shows.
    is_host = _USUAL_DOMAIN.fullmatch(host["ending"]) or _PROVIDER.match(host["host"])
    return bool(is_host) and _is_signed_address(mailbox, host)


def _before(mailbox: re.Match[str]) -> str:
    return mailbox.string[: mailbox.start("name")]
