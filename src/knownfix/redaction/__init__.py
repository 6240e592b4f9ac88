"""Taking secrets and personal details out of text that is about to leave this machine."""

import os
import re

from knownfix.redaction.addresses import without_addresses
from knownfix.redaction.labelled import without_labelled_secrets
from knownfix.redaction.tokens import without_tokens


def redacted(text: str, *, from_archive: bool = False) -> str:
    """The text without tokens, people's mail addresses or this user's home directory.

    `from_archive` says that a list's archive may have put a word in place of every `@`.
    """
    text = without_labelled_secrets(without_tokens(_without_home(text)))
    return without_addresses(text, from_archive=from_archive)


def _without_home(text: str) -> str:
    home = os.path.expanduser("~").rstrip(os.sep)  # noqa: PTH111 (pathlib raises if there is none)
    if home.count(os.sep) < 2 or home not in text:  # "/root" names nobody
        return text
    return re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)
