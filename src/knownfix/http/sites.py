"""The address of a site, however a user gives it."""

import re
from urllib.parse import quote

from knownfix.exceptions import InputError
from knownfix.http.origins import origin, origin_of_host

# People do not escape a password, so it runs to the last `@`, whatever stands before that.
_LOGIN = re.compile(
    r"(?P<scheme>[a-z]+://)?+(?P<user>[^/?#:\[]*):(?P<password>.*)@", re.IGNORECASE | re.DOTALL
)
# What could as well be a port or a host, followed by a path that has an `@`.
_PORT = r"\d+/"
_AMBIGUOUS_PASSWORD = re.compile(rf"{_PORT}|[^@]*@.*/", re.DOTALL)


def site_address(given: str, taker: str) -> str:
    """Its home page with no last slash, given that or one of its own pages or files."""
    scheme, login, rest = _split_login(given.strip())
    place = re.split(r"[?#]|/-/|/knownfix(?:\.db(?:\.gz)?|-download\.json)$", rest)[0]
    if not scheme and "://" not in place:
        scheme = origin_of_host(place.partition("/")[0]).partition("://")[0] + "://"
    site = f"{scheme}{login}{place}"
    if not origin(site):
        raise InputError(f"{taker} takes a site's address, such as https://fixes.example.org.")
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
