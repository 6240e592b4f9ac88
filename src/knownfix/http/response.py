"""What a site answered, and the ways in which it can fail to."""

import json
import re
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urljoin

import httpx

from knownfix.exceptions import FetchError
from knownfix.http.origins import Key, fit_to_show, host_of
from knownfix.markup.decoding import decode

_NEXT_LINK = re.compile(r'<([^<>]*)>\s*;\s*rel="?next\b')
_BOT_CHECK = re.compile(
    rb"<title>\s*(?:just a moment|attention required|making sure you|checking your browser"
    rb"|i challenge thee)"
    rb"|anubis_challenge|_cf_chl_opt|verify(?:ing)? (?:that )?you are (?:a )?human",
    re.IGNORECASE,
)
_QUOTED_CHARACTERS = 200


@dataclass(frozen=True, slots=True)
class Response:
    url: str  # after redirects
    status: int
    headers: httpx.Headers = field(repr=False)
    content: bytes = field(repr=False)
    key: Key | None = None

    @property
    def text(self) -> str:
        return decode(self.content)

    @property
    def next_url(self) -> str | None:
        """The next page, as the `Link` header spells it."""
        link = _NEXT_LINK.search(self.headers.get("link", ""))
        return urljoin(self.url, link[1]) if link else None

    @property
    def is_bot_check(self) -> bool:
        """Whether this looks like a challenge page. Ask only of a page that was not expected."""
        if self.headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in self.headers:
            return True
        if self.is_withheld or "/.internal/challenge" in self.url:
            return True
        return self.content.lstrip().startswith(b"<") and bool(_BOT_CHECK.search(self.content))

    @property
    def is_withheld(self) -> bool:
        """Whether this is an empty 202, which AWS's firewall sends in place of its challenge."""
        return self.status == 202 and not self.content.strip()

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError):
            raise (BotCheckError if self.is_bot_check else NotJsonError)(self) from None

    def fields(self) -> dict[str, Any]:
        """The body if it is a JSON object, else nothing: for looking into a refusal."""
        try:
            body = json.loads(self.text)
        except (ValueError, RecursionError):
            return {}
        return body if isinstance(body, dict) else {}

    def error_message(self) -> str:
        """The site's own words on what is wrong, on one line and without the key."""
        fields = self.fields()
        errors = fields.get("errors")
        first = errors[0] if isinstance(errors, list) and errors else ""
        words = fields.get("message") or (
            first.get("message") if isinstance(first, dict) else first
        )
        if not fields and not self.content.lstrip().startswith(b"<"):
            words = self.text
        text = str(words or "").encode(errors="replace").decode()
        if self.key:
            text = text.replace(self.key.secret, "[key]")
        return " ".join(text.split())[:_QUOTED_CHARACTERS]

    def summary(self) -> str:
        message = self.error_message()
        return f"HTTP {self.status} ({message})" if message else f"HTTP {self.status}"


class UnavailableError(FetchError):
    """A request failed, and asking again did not help. Other requests may still work."""


class ForbiddenByRobotsError(FetchError):
    """The site's robots.txt bars the address."""


class RefusedError(FetchError):
    """The site answered, but not with what was asked for."""

    wording = "{url} was refused with {summary}. Check that it opens without signing in."

    def __init__(self, response: Response) -> None:
        self.response = response
        url, host = fit_to_show(response.url), host_of(response.url)
        super().__init__(self.wording.format(url=url, host=host, summary=response.summary()))


class NotFoundError(RefusedError):
    wording = "{url} was not found: {summary}. Check the address."


class ElsewhereError(RefusedError):
    wording = "{url} redirects to another site. If it has moved there, add its new address."


class NotJsonError(RefusedError):
    wording = (
        "{url} answered with a page instead of JSON, perhaps a sign-in form or a bot check."
        " Open it in a browser to see, and ask the site's admin for access."
    )


class BotCheckError(RefusedError):
    wording = (
        "{host} answered with a bot check, which knownfix does not get around."
        " Ask the site's admin for access or for an export, or add pages saved from a browser."
    )
