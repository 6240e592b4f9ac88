"""What to sync: typed addresses and dates, the sources file, and followed addresses."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from knownfix.exceptions import InputError
from knownfix.http.urls import origin, without_login
from knownfix.markup.charset import decode
from knownfix.model.dates import moment
from knownfix.model.urls import is_github_shorthand, is_web_address
from knownfix.store.subscriptions import Subscription

_CREDENTIALS = re.compile(r"^(github:)?(https?://)?[^/?#]*@", re.IGNORECASE)
_SECRET_PARAMETER = re.compile(r"[^=]*(?:key|token|secret|passw|auth|api_user)[^=]*=.*", re.I)
_DAYS_IN = {"d": 1, "w": 7, "y": 365}
_LARGEST_FILE = 1 << 20
_SETTINGS: dict[str, tuple[tuple[type, ...], str]] = {
    "url": ((str,), "an address in quotes"),
    "licence": ((str,), "text in quotes"),
    "private": ((bool,), "true or false"),
    "key_env": ((str,), "the name of an environment variable, in quotes"),
    "delay": ((int, float), "a number of seconds"),
}


@dataclass(frozen=True, slots=True)
class SourceConfig:
    """An address to sync, with what a sources file says of it."""

    url: str
    declared: bool = False
    licence: str = ""
    private: bool = False
    key_env: str = ""
    delay: float | None = None


def tidy_address(typed: str) -> str:
    """The address without the credentials that it may hold, so that it can be stored and shown."""
    address = _without_credentials(typed)
    if is_github_shorthand(address):
        return address.partition("?")[0]
    if not (is_web_address(address) and origin(address) and address.isprintable()):
        raise InputError("An address must be http(s)://HOST/... or github:OWNER/REPO.")
    parts = urlsplit(address)
    query = "&".join(p for p in parts.query.split("&") if not _SECRET_PARAMETER.fullmatch(p))
    return origin(address) + parts.path + (f"?{query}" if query else "")


def holds_credentials(typed: str) -> bool:
    parameters = typed.partition("?")[2].split("&")
    has_login = _without_credentials(typed) != typed.strip()
    return has_login or any(map(_SECRET_PARAMETER.fullmatch, parameters))


def _without_credentials(typed: str) -> str:
    address = typed.strip()
    return _CREDENTIALS.sub(r"\1\2", without_login(address) if is_web_address(address) else address)


def parse_since(typed: str | None) -> str:
    """A date, a time, or an age such as `90d`, as a UTC time; `""` if there is none."""
    if typed is None:
        return ""
    if age := re.fullmatch(r"(\d{1,3}) ?([dwy])", typed.strip().lower()):
        return moment(datetime.now(UTC) - timedelta(int(age[1]) * _DAYS_IN[age[2]]))
    return moment(typed)


def read_configs(path: Path) -> list[SourceConfig]:
    """The `[[source]]` entries of a sources file."""
    with path.open("rb") as file:
        content = file.read(_LARGEST_FILE + 1)
    if len(content) > _LARGEST_FILE:
        raise InputError(f"{path} is too large to be a list of sources.")
    text = "\n".join(decode(content).replace("\N{NO-BREAK SPACE}", " ").splitlines())
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    entries = document.pop("source", [])
    if document or not isinstance(entries, list) or not all(isinstance(e, dict) for e in entries):
        raise InputError(f"{path}: put each source's settings under a line that says [[source]].")
    configs = []
    for number, entry in enumerate(entries, 1):
        try:
            configs.append(_config(entry))
        except InputError as error:
            raise InputError(f"{path}, source {number}: {error}") from None
    return configs


def _config(entry: dict[str, Any]) -> SourceConfig:
    settings = {name.lower().replace("license", "licence"): value for name, value in entry.items()}
    for name, value in settings.items():
        if name not in _SETTINGS:
            raise InputError(f"`{name}` is not a setting. These are: {', '.join(_SETTINGS)}.")
        types, description = _SETTINGS[name]
        if type(value) not in types:
            raise InputError(f"`{name}` must be {description}.")
    if "url" not in settings:
        raise InputError("it has no `url`.")
    if holds_credentials(settings["url"]):
        raise InputError("`url` holds a key. Put that in the variable that `key_env` names.")
    if not re.fullmatch(r"[A-Z_][A-Z\d_]*", settings.get("key_env", "UNSET")):
        raise InputError("`key_env` must name a variable, such as FORUM_KEY, and not hold the key.")
    if not 0 <= settings.get("delay", 0) <= 3600:
        raise InputError("`delay` must be between 0 and 3600 seconds.")
    return replace(SourceConfig(**settings), url=tidy_address(settings["url"]), declared=True)


def subscription_at(address: str, known: Sequence[Subscription]) -> Subscription | None:
    """The subscription to this address in any spelling, without asking the site."""
    from knownfix.sources.sites import locate  # slow to import, and a lookup reads this module

    spellings = {address.rstrip("/").lower()}
    with suppress(InputError):
        address = tidy_address(address)
        spellings.add(address.rstrip("/").lower())
        if located := locate(address):
            spellings = {located[1].address.rstrip("/").lower()}
    for subscription in known:
        if spellings & {
            s.rstrip("/").lower() for s in (subscription.address, subscription.spelling)
        }:
            return subscription
    return None


def to_sync(
    known: Sequence[Subscription], declared: Sequence[SourceConfig], names: Sequence[str]
) -> list[SourceConfig]:
    """What is declared and what was added, each once, and of those only the named if any are."""
    pairs = [(config, subscription_at(config.url, known)) for config in declared]
    covered = {subscription for _, subscription in pairs}
    pairs += [(SourceConfig(s.address), s) for s in known if s.added and s not in covered]
    if not names:
        return [config for config, _ in pairs]
    chosen = []
    for name in names:
        named = [config for config, subscription in pairs if _is_called(name, config, subscription)]
        if not named:
            raise InputError("No source is followed under that name: `knownfix status` lists them.")
        chosen += named
    return list(dict.fromkeys(chosen))


def _is_called(name: str, config: SourceConfig, subscription: Subscription | None) -> bool:
    names = {config.url.rstrip("/"), config.url.rstrip("/").partition(":")[2].lstrip("/")}
    if subscription:
        names.add(subscription.source)
    same_address = subscription is not None and subscription_at(name, [subscription]) is not None
    return same_address or name.rstrip("/").lower() in map(str.lower, names)
