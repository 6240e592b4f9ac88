"""Which of the followed addresses a run, or a name that the user typed, is about."""

from collections.abc import Sequence
from contextlib import suppress

from knownfix.exceptions import InputError
from knownfix.ingest.sync.config import SourceConfig, tidy_address
from knownfix.sources.sites import locate
from knownfix.store.sync.subscriptions import Subscription


def subscription_at(address: str, known: Sequence[Subscription]) -> Subscription | None:
    """The subscription to this address in any spelling, without asking the site."""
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
