"""Passwords that have no label, known by their place in a URL, a command or a call."""

import re
from collections.abc import Iterator

from knownfix.redaction.values import QUOTE, Span, is_password, is_stand_in, value_at

_REACH = 400

# Each has the group `value`, and starts with a literal, which `re` finds quickly.
_CONNECTIONS = [
    re.compile(pattern)
    for pattern in (
        r'://[^\s:/<>"]{0,100}:(?!\d+\?)(?P<value>[^\s/<>"]{1,500})@(?!sha256:)',
        # With a slash in it, a password must be told from a port and a path.
        r"://[\w.%+@-]{0,100}:(?!\d{1,5}[/?#]|(?i:port)\b|[/.\\])"
        r"(?P<value>[^\s<>\"'@,:]{1,100})(?<!/)@(?=[\w\[])(?!sha256:)",
        r":(?P<value>[^\s:\"'`]{1,100})@(?:tcp|unix)\(",  # Go's MySQL driver
        r"(?:sqlplus|oracle:thin:) ?(?:-\w )?\w{1,40}/(?P<value>[^\s@/]{1,100})",
        r":(?:5432|\*):[\w*-]{1,63}:[\w.-]{1,63}:(?P<value>[^\s<`]{1,100})",  # .pgpass
        # Piped to a command that asks for it.
        r"echo (?:-n )?[\"']?(?:\w{1,32}:)?(?P<value>[^\s\"'|]{1,100})[\"']? ?\| ?"
        r"(?:sudo -k?S|(?:sudo )?(?:ch)?passwd|[^\n|]{1,200}--password-stdin)",
    )
]

# Between the words of a command: spaces, a continued line, or the commas of a list of arguments.
_SEPARATOR = (
    rf"(?>(?:[ \t]|[\\^`][ \t]?(?:<br>)?\r?\n(?:&gt;|>)?|{QUOTE}, ?{QUOTE}(?=-)"
    rf"|{QUOTE}, ?(?={QUOTE})){{1,40}})"
)
_FLAG = re.compile(
    r"-(?<![^\s\"'`;]-)(?:"
    r"(?P<named>-?(?:[a-z]{1,20}[-.]){0,3}(?:[a-z]{0,12}[Pp]ass(?:word|wd|phrase)|pwd?"
    r"|(?:(?:src|dest)?(?:store|key))?pass))(?![^\s\"'&])"
    r"|(?P<flag>-(?:proxy-)?user(?![\w-])=?|-auth(?![\w-])=?|[pPawbuU])"
    rf")(?P<gap>{_SEPARATOR})?"
)
_CONTINUATION = re.compile(r"[\\^`][ \t]?(?:<br>)?\r?\n|\r?\n(?=[ \t>]*-)")
_COMMAND_END = re.compile(r"\n|\\n|[|;] |&& |&amp;&amp; ")
_COMMAND_WORD = re.compile(r"[^\s\"'`,\[\]()<>;]+")
_PORTS_OR_PATH = re.compile(r"[\d.:-]+(?:/(?:tcp|udp))?\Z|[-/~.]|\w+=")

# These take only `-pPASSWORD`: after a space comes the name of a database or a file.
_ATTACHED = re.compile(r"mysql\w*|mariadb[\w-]*|7z[az]?|(?:un)?rar")
# The clients that take a password after each flag.
_CLIENTS = {
    "p": re.compile(
        r"mongo\w*|sshpass|login|auth|cqlsh|cypher-shell|beeline|hydra|wlanconnect|ncftp\w*"
    ),
    "P": re.compile(r"sqlcmd|[oi]sql|bcp|tsql|mosquitto_\w+|ipmitool|(?:un)?zip|mssql-cli"),
    "a": re.compile(r"(?:redis|valkey|keydb)-\w+"),
    "w": re.compile(r"ldap\w+"),
}
# The clients that take `USER:PASSWORD`, or Samba's `USER%PASSWORD`.
_PAIR_CLIENTS = re.compile(r"curl|https?|lftp|etcdctl|smb\w+|rpcclient|net")
_PAIR_FLAGS = frozenset({"u", "U", "a", "-user", "-proxy-user", "-auth"})
_USER_IN_PAIR = re.compile(rf"{QUOTE}?[^\s:%,]{{1,100}}[:%,](?!//)")
_USER_OPTION = r"(?:-[uU] ?|--?user(?:name)?[ =])(?!-)\S+"
_OPTIONS = r"(?: -\S+(?: [^\s-]\S*)?){0,6}"
_USER_BEFORE = re.compile(rf" {_USER_OPTION}{_OPTIONS}\Z")
_USER_AFTER = re.compile(rf"{_OPTIONS} {_USER_OPTION}")
# With these, `-p` beside a user is a partition, a process, a profile or a priority.
_NO_CLIENTS = re.compile(r"s(?:queue|acct|cancel|batch|run)|ps|top|journalctl|cc|gcc|g\+\+|cpp")

_CALL = re.compile(r"(?<![\w.])(?P<name>[\w.]{3,80}+)(?: ?[=:] ?(?=\()|(?<=auth): (?=\[))?[(\[]")
# The calls that take a password, by its place among their arguments.
_LOGIN_CALLS = {
    1: re.compile(
        r"(?:log_?[io]n|sign_?in)(?:_?with\w+|_?user|_?async)?$|auth$|authenticat(?:e|ion|or)$"
        r"|credentials?(?:\.\w+|provider)?$|passwordauthenticationtoken$|auth\w*\.basic$"
        r"|(?:password|pw_set|simple_bind(?:_s)?)$"
        r"|(?:wi_?fi|wlan|sta)\w*\.(?:begin|connect|softap|addap)$"
    ),
    2: re.compile(r"connect$|connection$|mysqli$|pdo$|ftp(?:_tls)?$|blynk\.begin$"),
}
_ARGUMENT = re.compile(
    rf"\s{{0,40}}(?:[bu]?(?P<quote>{QUOTE})(?P<string>(?>(?:(?!(?P=quote)).){{0,200}}))(?P=quote)"
    r"|[\w.$]{1,80})\s{0,40}(?:(?P<more>,)|[)\]])"
)
_USER_VARIABLE = re.compile(r"user|login|ssid", re.IGNORECASE)


def find_logins(text: str) -> Iterator[Span]:
    for connection in _CONNECTIONS:
        logins = connection.finditer(text)
        yield from (login.span("value") for login in logins if not is_stand_in(login["value"]))
    yield from _in_commands(text)
    yield from _in_calls(text)


def _in_commands(text: str) -> Iterator[Span]:
    position = 0
    while option := _FLAG.search(text, position):
        position = option.end()
        flag = (option["flag"] or "").rstrip("=")
        user = _USER_IN_PAIR.match(text, position) if flag in _PAIR_FLAGS else None
        if user and _has(_command_before(text, option), _PAIR_CLIENTS):
            value = value_at(text, user.end())
        elif option["gap"] if option["named"] else flag in _CLIENTS:
            value = value_at(text, position)
            if value and not _is_password_option(text, option, value.text, value.stop):
                position, value = value.stop if len(value.text) > _REACH else position, None
        else:
            continue
        if value:
            position = value.stop
            if not is_stand_in(value.text) and is_password(value.text):
                yield value.span


def _is_password_option(text: str, option: re.Match[str], value: str, stop: int) -> bool:
    if value.startswith("-"):
        return False
    if option["named"]:  # `--pass` may also choose a compiler's pass
        is_short = option["named"].endswith(("-pass", "pw")) or option["named"] == "pass"
        return not is_short or _is_beside_user(text, option, stop)
    flag, command = option["flag"], _command_before(text, option)
    if flag == "p" and _has(command, _ATTACHED):
        return not option["gap"] and not re.fullmatch(r"\d{4}|\d+:\d+", value)
    if _has(command, _CLIENTS[flag]):
        return not re.fullmatch(r"[\d.]+:[\d:]+", value)
    # Of any other client, only a user's name beside it tells.
    return (
        flag in "pP"
        and bool(option["gap"])
        and not _PORTS_OR_PATH.match(value)
        and not _has(command, _NO_CLIENTS)
        and _is_beside_user(text, option, stop)
    )


def _is_beside_user(text: str, option: re.Match[str], stop: int) -> bool:
    before = " ".join(_command_before(text, option))
    after = _CONTINUATION.sub(" ", text[stop : stop + _REACH]).partition("\n")[0]
    return bool(_USER_BEFORE.search(before) or _USER_AFTER.match(" ".join(["", *after.split()])))


def _command_before(text: str, option: re.Match[str]) -> list[str]:
    """The words of an option's command, up to it."""
    lines = text[max(option.start() - _REACH, 0) : option.start() + 1]
    command = _COMMAND_END.split(_CONTINUATION.sub(" ", lines))[-1]
    return _COMMAND_WORD.findall(command[:-1])


def _has(command: list[str], programs: re.Pattern[str]) -> bool:
    """Whether it runs one of the programs. What runs that one, such as `sudo`, comes before it."""
    return any(
        programs.fullmatch(word.rpartition("/")[2].rpartition("\\")[2].removesuffix(".exe"))
        for before, word in zip(["", *command], command, strict=False)
        if before != "--name"
    )


def _in_calls(text: str) -> Iterator[Span]:
    for call in _CALL.finditer(text):
        name = call["name"].lower()
        for place, names in _LOGIN_CALLS.items():
            if _ARGUMENT.match(text, call.end()) and names.search(name):
                arguments = _arguments(text, call.end(), place + 1)
                if len(arguments) > place and _is_login(*arguments[-2:], is_named=place == 1):
                    yield arguments[-1].span("string")
                break


def _arguments(text: str, position: int, most: int) -> list[re.Match[str]]:
    """The first arguments of a call, as far as they are strings or plain names."""
    arguments: list[re.Match[str]] = []
    while len(arguments) < most and (argument := _ARGUMENT.match(text, position)):
        arguments.append(argument)
        position = argument.end()
        if not argument["more"]:
            break
    return arguments


def _is_login(user: re.Match[str], password: re.Match[str], *, is_named: bool) -> bool:
    """A vague name, such as `connect`, must have a user before the password."""
    has_user = user["quote"] or _USER_VARIABLE.search(user[0])
    secret = password["string"] or ""
    is_slot = not is_named and secret.endswith(")")  # Qt's `connect(button, "clicked()", "f()")`
    return (
        bool(is_named or has_user) and is_password(secret) and not (is_stand_in(secret) or is_slot)
    )
