"""Read "duplicate of" and its kin, minding which way they point."""

import re

from knownfix.extract.fixes.references import threads_in
from knownfix.model.thread import Block, Thread

_DUPLICATE_OF = re.compile(
    r"(?<![a-z])(?:dup(?:e|licate)?(?: (?:issue|report|topic|bug))? (?:of|with|to|for)"
    r"|merg(?:ed|ing)(?: this)? (?:into|with)"
    r"|(?P<bare>duplicates?|dupe?)"
    r"|(?P<loose>in favou?r of|same (?:(?:issue|problem|bug|error) )?as|moved to"
    r"|(?:superseded|subsumed|covered) by|tracked (?:in|by|at)))\b:?\s*(?=(?P<rest>[^\n]{0,250}))",
    re.IGNORECASE,
)
_FILLER = frozenset({"the", "this", "a", "an", "either", "issue", "bug", "topic", "thread"})
_DENIAL = re.compile(r"(?:n['’]t|\b(?:not|never|unless|if|whether))\b[^,]{0,30}$", re.IGNORECASE)
_DOUBT = re.compile(r"\b(?:maybe|perhaps|possibl[ey]|might|may|could|potential)", re.IGNORECASE)
_RETRACTION = re.compile(r"(?:n['’]t|not) (?:really |actually )?a dup")
_SENTENCE_END = re.compile(r"[.!?](?:\s|$)|\n")
_CHARACTERS_READ = 2000


def original_named(block: Block, urls: list[str], thread: Thread) -> str:
    """The one of a paragraph's `urls` that it calls this thread a duplicate of, if any."""
    text = block.text[:_CHARACTERS_READ]
    for claim in _DUPLICATE_OF.finditer(text):
        lead = _SENTENCE_END.split(text[max(claim.start() - 200, 0) : claim.start()])[-1]
        # "#7 is a duplicate of this" and "#7 was merged into this issue" point the other way.
        if threads_in(lead, thread) or not _is_asserted(claim, lead, thread):
            continue
        words = (word for word in claim["rest"].split() if word.lower().rstrip(":") not in _FILLER)
        if named := threads_in(f"issue {next(words, '')}", thread):
            return named[0]
        # A forum shows a link to a topic as that topic's title.
        if len(urls) == 1 and not (claim["bare"] or claim["loose"] or threads_in(text, thread)):
            return urls[0]
    return ""


def denies_duplicate(text: str) -> bool:
    return "a dup" in text and _RETRACTION.search(text) is not None


def _is_asserted(claim: re.Match[str], lead: str, thread: Thread) -> bool:
    """A guess counts once the thread is closed, and a question once it is closed as a duplicate."""
    if _DENIAL.search(lead):
        return False
    end = _SENTENCE_END.search(claim["rest"])
    if end and "?" in end[0]:
        return thread.state == "duplicate"
    is_tentative = (claim["loose"] and "clos" not in lead.lower()) or _DOUBT.search(lead)
    return not (is_tentative and thread.state == "open")
