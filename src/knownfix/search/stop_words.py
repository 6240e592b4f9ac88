"""Words that say nothing of which problem a text is about, and so match nothing."""

import re

_WORDS = """
    a about after again all also am an and any anybody anyone anything are as at be because been
    being but by can cant could d did didn do does doesn doesnt doing don dont for from get gets
    getting got had happen happening happens has have having he hello help here hi how i if im in
    into is isn issue it its just keep keeps know ll m me mean means my need no not of on or our
    please problem question re s she should so some somebody someone something still t than thank
    thanks that the their them then there these they this those to too us ve very want was we were
    what whats when where which while who why will with won would you your
"""
STOP_WORDS = frozenset(_WORDS.split())

# What stands around every traceback, whatever went wrong.
_SCAFFOLDING = re.compile(
    r"traceback\W{1,3}most recent call (?:last|first)"
    r"|during handling of the above exception\W{1,2}another exception occurred"
    r"|the above exception was the direct cause of the following exception",
    re.IGNORECASE,
)


def without_scaffolding(text: str) -> str:
    lowered = text.lower()
    may_have_some = "most recent call" in lowered or "above exception" in lowered
    return _SCAFFOLDING.sub(" ", text) if may_have_some else text
