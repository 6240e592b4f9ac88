"""Find tokens by their shape, and passwords by their place in a URL, a command or a call.

Also tell a secret value from code or a placeholder.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from typing import NamedTuple

Span = tuple[int, int]
# For each pattern, what finds the spans to remove. It finds none unless the pattern matches.
Finders = Mapping[re.Pattern[str], Callable[[str], Iterable[Span]]]

# What is in the group `kept` stays.
_TOKEN_SHAPES = {
    "GitHub": r"gh[pousr]_[A-Za-z0-9]{20,}",
    "GitHub, fine-grained": r"github_pat_\w{20,}",
    "GitLab": r"gl(?:pat|dt|rt|ptt|cbt|oas|agent)-[\w.-]{19,}\w",
    "AWS key id": r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}(?![A-Z0-9])",
    "Slack": r"x(?:ox[a-z]|app)-\d[\w-]{9,}",
    "Slack webhook": r"(?P<kept>hooks\.slack\.com/[a-z]{1,12}/)[\w/]{20,}",
    "Discord webhook": r"(?P<kept>discord(?:app)?\.com/api/webhooks/)\d{1,24}/[\w-]{30,}",
    "Telegram bot": r"(?P<kept>:)(?<=\d{6}:)AA[\w-]{30,}",
    "Telegram bot's URL": r"(?P<kept>/bot\d{5,16}(?::|%3A))[\w-]{20,}",
    # Whoever has such a link can act as the person, or the program, that it was made for.
    "personal link": (
        r"(?P<kept>/(?:unsubscribe(?:-auth)?|notifications/beacon|(?:web)?hooks?(?:b2)?"
        r"|IncomingWebhook|password[_-]reset|reset[_-]password|email-login|activate-account"
        r"|magic-link)/)(?=[\w%=]{0,100}[A-Z\d])"
        r"(?:[\w%=]{20}|[\da-f-]{36}|(?=[\w-]{0,20}[A-Z]{2})[\w-]{20})[\w%=@/-]*"
    ),
    "OpenAI and its like": r"sk-(?<![A-Za-z]sk-)(?=[\w-]{0,60}?[A-Za-z0-9]{16})[\w-]{20,}",
    "Stripe": r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    "Hugging Face": r"hf_[A-Za-z0-9]{30,}",
    "npm": r"npm_[A-Za-z0-9]{30,}",
    "PyPI": r"pypi-Ag[\w-]{20,}",
    "Docker Hub": r"dckr_pat_[\w-]{20,}",
    "RubyGems": r"rubygems_[0-9a-f]{40,}",
    "DigitalOcean": r"do[opr]_v1_[0-9a-f]{40,}",
    "Vault": r"hv[sbr]\.[\w-]{24,}",
    "Atlassian": r"ATATT[\w=-]{30,}",
    "Shopify": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}",
    "Groq": r"gsk_[A-Za-z0-9]{30,}",
    "SendGrid": r"SG\.[\w-]{20,24}\.[\w-]{40,}",
    "Google key": r"AIza[\w-]{30,}",
    "Google OAuth": r"ya29\.[\w.-]{20,}",
    "Google client secret": r"GOCSPX-[\w-]{20,}",
    "JWT": r"eyJ(?:(?<![\w-]eyJ)|(?<=%3DeyJ)|(?<=%20eyJ))[\w-]{8,4000}+\.[\w-]{8,}+\.[\w-]*",
    "token as a URL's user": r"(?P<kept>://)[A-Za-z0-9_-]{32,200}(?=@)",
    # Up to its last line or, if the paste was cut short, as far as it looks like a key.
    "private key": (
        r"-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:"
        r"(?s:(?!-----BEGIN).){0,16000}?-----END [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
        r"|(?:(?>(?:[\s>]|<br>|\\n){1,20})(?:[\w+/=]{16,}+|(?:Proc-Type|DEK-Info):.*))*)"
    ),
}
_TOKENS = [re.compile(shape, re.ASCII) for shape in _TOKEN_SHAPES.values()]

_REACH = 400

# Each has the group `value`.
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
        r"(?:proxy=|PROXY=|mysqlsh )[\"']?[\w.-]{1,64}:(?P<value>[^\s/\"']{1,100})@",
        r"auth[\"']?: ?[\"'][\w.@-]{1,64}:(?P<value>[^\s\"']{1,100})",
        # Piped to a command that asks for it.
        r"echo (?:-n )?[\"']?(?:\w{1,32}:)?(?P<value>[^\s\"'|]{1,100})[\"']? ?\| ?"
        r"(?:sudo -k?S|(?:sudo )?(?:ch)?passwd|[^\n|]{1,200}--password-stdin)",
    )
]

# Commands that take a password as a plain argument. Each pattern ends where it begins.
_ARGUMENT_OF_COMMAND = re.compile(
    r"(?:htpasswd -\w{0,5}b\w{0,5} \S{1,200}|wpa_passphrase|net user"
    r"|rabbitmqctl (?:add_user|change_password)) (?:\"[^\"\n]{1,64}\"|\S{1,64}) "
    r"|(?:nmcli|mysqladmin|mariadb-admin) [^\n]{0,200}?(?<!-)\b(?:password|psk) "
    r"|(?:redis-cli|\d(?:>|&gt;)) (?i:auth) (?:\S{1,64} (?=\S+$))?"
    r"|ConvertTo-SecureString (?:-String )?|-pass(?:in|out)? pass:|freerdp [^\n]{0,200}?/p:",
    re.MULTILINE,
)

QUOTE = r"""(?:\\{0,3}["']|`|&quot;|&\#39;|[“”‘’])"""

# Between the words of a command: spaces, a continued line, or the commas of a list of arguments.
_SEPARATOR = (
    rf"(?>(?:[ \t]|[\\^`][ \t]?(?:<br>)?\r?\n(?:&gt;|>)?|{QUOTE}, ?{QUOTE}(?=-)"
    rf"|{QUOTE}, ?(?={QUOTE})){{1,40}})"
)
_FLAG = re.compile(
    r"-(?<![^\s\"'`;]-)(?:"
    r"(?P<named>-?(?:[a-z]{1,20}[-.]){0,3}(?:[a-z]{0,12}[Pp]ass(?:word|wd|phrase)|pwd?"
    r"|(?:(?:src|dest)?(?:store|key))?pass))(?![^\s\"'&])"
    r"|(?P<flag>-(?:proxy-)?user(?![\w-])=?|-auth(?![\w-])=?|[pPawuUkAX])"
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
    "p": re.compile(r"mongo\w*|sshpass|login|auth|cqlsh|cypher-shell|beeline|ncftp\w*"),
    "P": re.compile(r"sqlcmd|[oi]sql|bcp|tsql|mosquitto_\w+|ipmitool|(?:un)?zip|mssql-cli"),
    "a": re.compile(r"(?:redis|valkey|keydb)-\w+"),
    "w": re.compile(r"ldap\w+"),
    "k": re.compile(r"openssl"),
    "A": re.compile(r"snmp\w+"),
    "X": re.compile(r"snmp\w+"),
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

_OPENING = r"(?:(?<=auth)[\"']? ?[=:] ?[(\[]|\()"
_CALL = re.compile(rf"(?<![\w.])(?P<name>[\w.]{{3,80}}+){_OPENING}")
# These take a user and then a password.
_LOGIN_CALL = (
    r"(?:log_?[io]n|sign_?in)(?:_?with\w+|_?user|_?async)?|auth|authenticat(?:e|ion|or)"
    r"|credentials?(?:\.\w+|provider)?|passwordauthenticationtoken|auth\w*\.basic"
    r"|password|pw_set|simple_bind(?:_s)?"
    r"|(?:wi_?fi|wlan|sta)\w*\.(?:begin|connect|softap|addap)"
)
# These take an address before the two.
_CONNECT_CALL = r"connect|connection|mysqli|pdo|ftp|ftp_tls|blynk\.begin"
# A text without this has no call that `_in_calls` would look into.
_KNOWN_CALL = re.compile(rf"(?i)(?:{_LOGIN_CALL}|{_CONNECT_CALL}){_OPENING}")
_ARGUMENT = re.compile(
    rf"\s{{0,40}}(?:(?:Some\()?[bu]?(?P<quote>{QUOTE})"
    r"(?P<string>(?>(?:(?!(?P=quote)).){0,200}))(?P=quote)(?:\.\w{1,20}\(\))?"
    r"|(?P<name>[\w.$]{1,80}))\s{0,40}(?:(?P<more>,)|[)\]])"
)
_MOST_ARGUMENTS = 5
_USER_VARIABLE = re.compile(r"user|login|ssid|name|mail|account|^u$", re.IGNORECASE)

_CLOSING_QUOTE = "(?(quote)(?P=quote)|[”’])"
_VALUE = re.compile(
    rf"""
        [bu]?(?: [“‘] | (?P<quote>{QUOTE}) )
        (?P<quoted>(?>(?:(?! {_CLOSING_QUOTE} | </?[a-z]{{1,10}}[ >] ) .){{1,200}}))
        {_CLOSING_QUOTE}
      | {QUOTE}? (?P<bare>(?>(?:
            (?! {QUOTE} | &[lg]t; | [&;,](?:amp;)?[\w-]{{1,40}}= | \\n | [,;] (?!\S) ) [^\s<>`]
        )+))
    """,
    re.VERBOSE,
)
_STAND_IN = re.compile(
    r"""
        \$ (?: [A-Z_][A-Z\d_]* | [A-Za-z_:]+ ) (?: [/.] | (?<=:)\$ | \Z )  # a variable
      | \$[({] | [\\\#!]?\{ | (?: [\[(<] | &lt; ) (?! .*[!\#$] ) | %[(sv] | %\w+%  # a template
      | (?: !vault | !secret | &str | &amp;str | \*string ) \Z  # a tag or a type
      | [*\#]+\Z | \.\.\. | … | .{0,20} (?i: redacted | removed | hidden | \*\*\* )
      | (?i: your | xxx )
      | [~.]?/[a-z]+/ | (?i: https? | file | classpath ):  # where the secret is
    """,
    re.VERBOSE,
)
# A call, an attribute, a measurement, or the rest of a Maven artifact's name.
_CODE = re.compile(
    r"[A-Za-z_][\w.:]*[(\[](?!.*[!#]\Z)|[A-Za-z_]\w*(?:\.[A-Za-z_]+\d?)+\Z|\d+\.\d+[a-z]*\Z|jar:"
)
# A setting, a state, a type or the label itself.
_NO_PASSWORD = re.compile(
    r"true|false|none|null|undefined|empty|blank|unset|required|optional|missing|invalid|incorrect"
    r"|(?:en|dis)abled|string|bytes|bool(?:ean)?|text|varchar|pass(?:w(?:or)?d)?",
    re.IGNORECASE,
)
# The words of a prompt or a complaint, which a passphrase hardly has.
_MESSAGE = re.compile(
    r"pass|\b(?:enter|must|should|required|invalid|not|cannot|too|field|please)\b|[.:?+,]\Z|^[+,]",
    re.IGNORECASE,
)
_WORDS = re.compile(r"(?>(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[\W_])*)")
_RANDOM = re.compile(
    r"(?<![^\W_])(?=[^\W_]{16})[A-Za-z]*+(?:\d++[A-Za-z]++){2}|[\da-f]{8}(?:-[\da-f]{4}){3}-"
)
_MADE_UP = re.compile(r"(?=.*[a-z])(?:(?=.*\d)(?=.*[A-Z!#$%*@])|(?=.*[!#$]\w))[^\s/_.]{6,40}")
_SHORTEST_KEY = 10
_SHORTEST_PASSWORD = 4


def token_finders() -> Finders:
    return {shape: partial(_tokens, shape) for shape in _TOKENS}


def login_finders() -> Finders:
    in_code = {_ARGUMENT_OF_COMMAND: _in_arguments, _FLAG: _in_options, _KNOWN_CALL: _in_calls}
    return {shape: partial(_in_connections, shape) for shape in _CONNECTIONS} | in_code


def _tokens(shape: re.Pattern[str], text: str) -> Iterator[Span]:
    for token in shape.finditer(text):
        yield token.start() + len(token.groupdict().get("kept", "")), token.end()


def _in_connections(shape: re.Pattern[str], text: str) -> Iterator[Span]:
    return (
        found.span("value") for found in shape.finditer(text) if not is_stand_in(found["value"])
    )


def _in_arguments(text: str) -> Iterator[Span]:
    position = 0
    while command := _ARGUMENT_OF_COMMAND.search(text, position):
        value = value_at(text, command.end())
        position = value.stop if value else command.end()
        if value and value.is_literal and is_password(value.text) and value.text[0] not in "-/":
            yield value.span


def _in_options(text: str) -> Iterator[Span]:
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
                position = max(position, value.stop - _REACH)  # it may be the next option
                continue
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
        return (
            option["named"] not in ("pass", "-pass")
            or _has(_command_before(text, option), _CLIENTS["a"])
            or _is_beside_user(text, option, stop)
        )
    flag, command = option["flag"], _command_before(text, option)
    if flag == "p" and _has(command, _ATTACHED):
        return not option["gap"] and not re.fullmatch(r"\d{4}|\d+:\d+", value)
    if _has(command, _CLIENTS[flag]) and (option["gap"] or flag in "pPw"):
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
        if not _ARGUMENT.match(text, call.end()):
            continue
        if re.search(f"(?:{_LOGIN_CALL})$", name):
            yield from _after_user(_arguments(text, call.end()))
        elif re.search(f"(?:{_CONNECT_CALL})$", name):
            arguments = _arguments(text, call.end())
            is_address_last = len(arguments) == 3 and "localhost" in arguments[-1][0]
            yield from _after_user(arguments if is_address_last else arguments[1:])


def _arguments(text: str, position: int) -> list[re.Match[str]]:
    """The first arguments of a call, as far as they are strings or plain names."""
    arguments: list[re.Match[str]] = []
    while len(arguments) < _MOST_ARGUMENTS and (argument := _ARGUMENT.match(text, position)):
        arguments.append(argument)
        position = argument.end()
        if not argument["more"]:
            break
    return arguments


def _after_user(arguments: list[re.Match[str]]) -> Iterator[Span]:
    """The string that follows the user's name. A handle or a port may come before that."""
    for user, password in pairwise(arguments):
        if user["string"] or _USER_VARIABLE.search(user["name"] or ""):
            secret = password["string"] or ""
            is_slot = secret.endswith("()")  # Qt's `connect(button, "clicked()", "apply()")`
            if is_password(secret) and not (is_stand_in(secret) or is_slot):
                yield password.span("string")
            return


class Value(NamedTuple):
    text: str
    start: int
    stop: int  # after its closing quote, or the punctuation that follows it
    is_quoted: bool

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)

    @property
    def is_literal(self) -> bool:
        return not (is_stand_in(self.text) or (not self.is_quoted and _CODE.match(self.text)))


def value_at(text: str, position: int) -> Value | None:
    if not (found := _VALUE.match(text, position)):
        return None
    if found["quoted"]:
        return Value(found["quoted"], found.start("quoted"), found.end(), True)
    return Value(found["bare"].rstrip(",.;:)]}\\"), found.start("bare"), found.end(), False)


def is_stand_in(text: str) -> bool:
    """Whether it only stands for a secret, as `$TOKEN` and `<password>` do."""
    return bool(_STAND_IN.match(text))


def is_word(text: str) -> bool:
    """Whether it could as well be prose, or the name of a variable."""
    return bool(re.fullmatch(r"[A-Za-z_-]+[.:?]*", text) and _WORDS.fullmatch(text))


def is_password(text: str) -> bool:
    """In a password's own place, nearly anything is one."""
    if len(text) < _SHORTEST_PASSWORD or _NO_PASSWORD.fullmatch(text):
        return False
    return " " not in text or (text == text.strip() and not _MESSAGE.search(text))


def is_key(text: str) -> bool:
    return len(text) >= _SHORTEST_KEY and " " not in text and not _WORDS.fullmatch(text)


def is_random(text: str) -> bool:
    """Where the label is vague, a key must be one that nobody would choose as a name."""
    return not re.search(r"://|=\w", text) and bool(_RANDOM.search(text))


def is_made_up(text: str) -> bool:
    """Where the label is vague, a password must mix letters with digits or signs."""
    return bool(_MADE_UP.fullmatch(text))
