"""Where an address points, and which keys may go there."""

import ipaddress
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from knownfix.exceptions import InputError

_DEFAULT_PORTS = {"http": 80, "https": 443}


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


@dataclass(frozen=True, slots=True)
class Key:
    """A secret, the headers that carry it, and the only origin that they are sent to."""

    origin: str
    secret: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)


def secret_in(variable: str) -> str:
    """An environment variable's value, checked here since HTTP libraries quote a bad header."""
    value = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", value):
        raise InputError(f"{variable} holds spaces or characters that no key has. Set it again.")
    return value
