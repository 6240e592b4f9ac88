"""Tell which kind of site an address is. `FETCHERS` lists the fetchers."""

from knownfix.exceptions import InputError
from knownfix.http.client import Http
from knownfix.http.transport import BotCheckError, NotFoundError
from knownfix.sources.discourse import fetcher as discourse
from knownfix.sources.fetcher import LOCAL_FAILURES, Fetcher, Target
from knownfix.sources.github import fetcher as github
from knownfix.sources.mail import fetcher as mail

# Sites are probed in this order.
FETCHERS: dict[str, Fetcher] = {"discourse": discourse, "github": github, "mail": mail}


def locate(address: str) -> tuple[str, Target] | None:
    """The kind and the target, if the address alone tells."""
    # GitHub is known by its host, and a repository's name can look like any other kind's path.
    for kind in sorted(FETCHERS, key=lambda kind: kind != "github"):
        if target := FETCHERS[kind].locate(address):
            return kind, target
    return None


def identify(address: str, http: Http, secret: str = "") -> tuple[str, Target]:
    """The kind and the target, asking the site if need be."""
    if located := locate(address):
        return located
    refusals = []
    for kind, fetcher in FETCHERS.items():
        try:
            if target := fetcher.probe(address, http, secret):
                return kind, target
        except NotFoundError:
            continue
        except LOCAL_FAILURES as refusal:
            # A site of one kind may well refuse the question that another kind would answer.
            refusals.append(refusal)
    if refusals:
        # A bot check bars every kind of site, whatever else was refused.
        raise next((r for r in refusals if isinstance(r, BotCheckError)), refusals[0])
    raise InputError(
        "It is not a Discourse forum, a GitHub repository or a mailing list's archive."
        " For GitHub Enterprise, write github:HOST/OWNER/REPO."
    )
