"""The address of a published knownfix site, however a user gives it."""

import re

from knownfix.exceptions import InputError
from knownfix.http.origins import origin, origin_of_host


def site_address(given: str, taker: str) -> str:
    """Its home page with no last slash, given that or one of its own pages or files."""
    site = re.split(r"[?#]|/-/|/knownfix(?:\.db(?:\.gz)?|-download\.json)$", given.strip())[0]
    if "://" not in site:
        host, slash, path = site.partition("/")
        site = f"{origin_of_host(host)}{slash}{path}"
    if not origin(site):
        raise InputError(f"{taker} takes a site's address, such as https://fixes.example.org.")
    return site.rstrip("/")
