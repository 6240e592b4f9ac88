"""The links from a thread to others: to its original, to its solution, or in passing."""

import re
from collections.abc import Container, Iterator

from knownfix.extract.advice.conversation import LIKELY, Conversation, Turn
from knownfix.extract.advice.problems import Problems
from knownfix.markup.text import urls_in
from knownfix.model.fix import Referral
from knownfix.model.thread import Block, Thread
from knownfix.model.urls import section_key, thread_key

_MOST_REFERRALS = 200
# A reply this short is little more than its link, and a post with more links is a list.
_WORDS_OF_A_POINTER = 40
_LINKS_OF_A_POINTER = 3
# Fewer for a section, which replaces the reply's words rather than standing beside them.
_WORDS_BEFORE_A_SECTION = 25
_BY_STRENGTH = ("duplicate", "solved_there", "link")

_THREAD_PAGE = re.compile(
    r"/(?:issues?|pull|discussions|merge_requests)/\d|/t/(?:[^/]+/)?\d+(?:[/.?#]|$)"
    r"|/\d{4}[^/]*/(?:\d\d/)?(?:msg)?\d+\.html|/msg\d+\.html|/(?:message|thread|msgid-search)/."
)
_MANUAL_PAGE = re.compile(r"#[^L]|\.(?:html?|md|rst)$|/$|docs?[./]|faq|guide|manual")
_NUMBER = re.compile(r"#(\d{1,9})(?![^\W_])")
_REPOSITORY = re.compile(r"(?<![\w./-])[\w.-]+/[\w.-]+$")
# What people number besides issues.
_OTHER_COUNTED = ("comment ", "frame ", "step ", "option ", "case ", "line ", "point ", "item ")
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


def find_referrals(
    conversation: Conversation, problems: Problems, answers: Container[int | None]
) -> list[Referral]:
    """One referral for each thread named: its strongest kind, at its earliest.

    `answers` are the numbers of the posts that are the thread's fixes.
    """
    thread = conversation.thread
    referrals = [
        Referral(kind="duplicate", url=link.url, created_at=link.created_at)
        for link in thread.links
        if link.kind == "duplicate" and not conversation.is_link_refused(link)
    ]
    replies = conversation.replies if thread.state == "open" else ()
    denied_at = max((t.index for t in replies if _RETRACTION.search(t.post.body)), default=0)
    for turn in conversation.replies:
        when, urls = turn.post.created_at, list[str]()
        for block in () if turn.is_refused else turn.blocks:
            if block.kind != "code" and (named := _threads_named(block, thread)):
                urls += named
                may_claim = turn.index > denied_at and block.kind == "prose"
                if may_claim and (original := _original_named(block, named, thread)):
                    referrals.append(Referral(kind="duplicate", url=original, created_at=when))
        solves = turn.post.number in answers and _is_pointer(turn, urls)
        referrals += [
            Referral(
                kind="solved_there" if solves else "link",
                url=url,
                created_at=when,
                signatures=problems.addressed_by(turn),
            )
            for url in urls
        ]
    referrals += [
        Referral(kind="link", url=url, created_at=turn.post.created_at, is_page=True)
        for turn in conversation.replies
        if not turn.is_refused and turn.post.role != "bot"
        for url in _pages_named(turn)
    ]
    strongest: dict[str, Referral] = {}
    for referral in sorted(referrals, key=lambda referral: _BY_STRENGTH.index(referral.kind)):
        strongest.setdefault(referral.target_key, referral)
    return list(strongest.values())[:_MOST_REFERRALS]


def pointed_to(turn: Turn, thread: Thread) -> str:
    """The address of the thread that a reply sends its reader to, if it does little else."""
    if len(turn.words) > _WORDS_OF_A_POINTER or turn.has_code or "CODE" in turn.words:
        return ""
    urls = [url for block in turn.own for url in _threads_named(block, thread)]
    return urls[0] if urls else ""


def section_pointed_to(turn: Turn) -> str:
    """The key that a reply's one link would have as a section, if it does little but give it."""
    if len(turn.words) > _WORDS_BEFORE_A_SECTION or turn.has_code or "CODE" in turn.words:
        return ""
    keys = set(map(section_key, _pages_named(turn)))
    return keys.pop() if len(keys) == 1 else ""


def _pages_named(turn: Turn) -> list[str]:
    urls = (url for block in turn.own for url in block.links)
    return [url for url in urls if _MANUAL_PAGE.search(url) and not _THREAD_PAGE.search(url)]


def _is_pointer(turn: Turn, urls: list[str]) -> bool:
    is_brief = len(turn.words) <= 2 * _WORDS_OF_A_POINTER and len(set(urls)) <= _LINKS_OF_A_POINTER
    advises = turn.is_marked or turn.roles.advice + turn.roles.solved > LIKELY
    return is_brief and advises and turn.objection()[1] < LIKELY


def repository_of(thread: Thread) -> str:
    """The address of a tracker's repository; other sources have none."""
    return thread.url.rsplit("/", 2)[0] if thread.source.traits.is_tracker else ""


def _threads_named(block: Block, thread: Thread) -> list[str]:
    """The addresses of the other threads that a paragraph links to or cites by number."""
    has_numbers = "#" in block.text or "ssue " in block.text
    if not (has_numbers or block.links):
        return []
    urls = [url for url in block.links if _THREAD_PAGE.search(url)]
    urls += _numbered(block.text, repository_of(thread)) if has_numbers else ()
    return [url for url in urls if thread_key(url) != thread.key]


def _threads_in(text: str, thread: Thread) -> list[str]:
    """The same for a part of a paragraph."""
    return _threads_named(Block("prose", text, urls_in(text)), thread)


def _numbered(text: str, repository: str) -> Iterator[str]:
    if not repository:
        return
    text = text.replace("issue ", "issue #").replace("Issue ", "Issue #")
    for number in _NUMBER.finditer(text):
        before = text[max(number.start() - 100, 0) : number.start()]
        if before[-1:].isalnum() or before.endswith(("/", "&")):
            if other := _REPOSITORY.search(before):
                yield f"{repository.rsplit('/', 2)[0]}/{other[0]}/issues/{number[1]}"
            elif before.lower().endswith(("pr", "issue")):
                yield f"{repository}/issues/{number[1]}"
        elif int(number[1]) and not before.lower().endswith(_OTHER_COUNTED):
            yield f"{repository}/issues/{number[1]}"


def _original_named(block: Block, urls: list[str], thread: Thread) -> str:
    """The one of a paragraph's `urls` that it calls this thread a duplicate of, if any."""
    text = block.text[:_CHARACTERS_READ]
    for claim in _DUPLICATE_OF.finditer(text):
        lead = _SENTENCE_END.split(text[max(claim.start() - 200, 0) : claim.start()])[-1]
        # "#7 is a duplicate of this" and "#7 was merged into this issue" point the other way.
        if _threads_in(lead, thread) or not _is_asserted(claim, lead, thread):
            continue
        words = (word for word in claim["rest"].split() if word.lower().rstrip(":") not in _FILLER)
        if named := _threads_in(f"issue {next(words, '')}", thread):
            return named[0]
        # A forum shows a link to a topic as that topic's title.
        if len(urls) == 1 and not (claim["bare"] or claim["loose"] or _threads_in(text, thread)):
            return urls[0]
    return ""


def _is_asserted(claim: re.Match[str], lead: str, thread: Thread) -> bool:
    """A guess counts once the thread is closed, and a question once it is closed as a duplicate."""
    if _DENIAL.search(lead):
        return False
    end = _SENTENCE_END.search(claim["rest"])
    if end and "?" in end[0]:
        return thread.state == "duplicate"
    is_tentative = (claim["loose"] and "clos" not in lead.lower()) or _DOUBT.search(lead)
    return not (is_tentative and thread.state == "open")
