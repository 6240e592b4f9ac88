"""Web addresses: their origin, the keys that may be sent there, and a knownfix site's address."""

import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, urlsplit

from knownfix.exceptions import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443}

# People do not escape a password, so it runs to the last `@`, whatever stands before that.
_LOGIN = re.compile(
    r"(?>(?P<scheme>[a-z]+://)?)(?P<user>[^/?#:\[]*):(?P<password>.*)@", re.IGNORECASE | re.DOTALL
)
# What could as well be a port or a host, followed by a path that has an `@`.
_PORT = r"\d+/"
_AMBIGUOUS_PASSWORD = re.compile(rf"{_PORT}|[^@]*@.*/", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Key:
    """A secret, the headers that carry it, and the only origin that they are sent to."""

    origin: str
    secret: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    delay: float = 0  # the seconds between its requests, if it needs more than the usual


def origin(url: str) -> str:
    """Scheme, host and port, in one spelling; `""` if this is no web address."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if parts.scheme not in _DEFAULT_PORTS or not host:
        return ""
    host = f"[{host}]" if ":" in host else host
    usual = port in (None, _DEFAULT_PORTS[parts.scheme])
    return f"{parts.scheme}://{host}" if usual else f"{parts.scheme}://{host}:{port}"


def origin_of_host(host: str) -> str:
    """The origin that a setting such as `GH_HOST` means, with or without its scheme."""
    host = host.strip()
    if "://" in host:
        return origin(host)
    return origin(f"http://{host}" if is_loopback(f"http://{host}") else f"https://{host}")


def is_same_site(url: str, later: str) -> bool:
    """Whether the later address has the first one's origin, or that origin made secure."""
    return origin(later) in (origin(url), origin(url).replace("http://", "https://"))


def host_of(url: str) -> str:
    return origin(url).partition("://")[2]


def is_loopback(url: str) -> bool:
    host = urlsplit(origin(url)).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def fit_to_show(url: str) -> str:
    """An address without the parts that can hold a secret."""
    return origin(url) + urlsplit(url).path if origin(url) else "an unusable address"


def secret_in(variable: str) -> str:
    """An environment variable's value, checked here since HTTP libraries quote a bad header."""
    value = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", value):
        raise InputError(f"{variable} holds spaces or characters that no key has. Set it again.")
    return value


def site_address(given: str, option: str) -> str:
    """A knownfix site's home page, with no last slash, from the address of any of its pages."""
    scheme, login, rest = _split_login(given.strip())
    place = re.split(r"[?#]|/-/|/knownfix(?:\.db(?:\.gz)?|-download\.json)$", rest)[0]
    if not scheme and "://" not in place:
        scheme = origin_of_host(place.partition("/")[0]).partition("://")[0] + "://"
    site = f"{scheme}{login}{place}"
    if not origin(site):
        raise InputError(f"{option} takes a site's address, such as https://fixes.example.org.")
    return site.rstrip("/")


def without_login(address: str) -> str:
    """Where a login is of no use, `host:8080/list/users@example.org` is taken to have none."""
    found = _LOGIN.match(address)
    if not found or re.match(_PORT, found["password"]):
        return address
    scheme, _, rest = _split_login(address)
    return scheme + rest


def _split_login(address: str) -> tuple[str, str, str]:
    """Its scheme, its escaped `USER:PASSWORD@` and the rest. With no login, all is in the rest."""
    if not (found := _LOGIN.match(address)):
        return "", "", address
    if _AMBIGUOUS_PASSWORD.match(found["password"]):
        raise InputError(
            "It is unclear where this address has its host. In a password write @ as %40 and"
            " / as %2F, and in a path write @ as %40."
        )
    user, password = (
        quote(part, "%", errors="replace") for part in found.group("user", "password")
    )
    return found["scheme"] or "", f"{user}:{password}@", address[found.end() :]
