"""Draft a reply that a maintainer can post as it is, only when the answer is sure."""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from markdown_it.token import Token

from knownfix.extract.advice.model import shipped_model
from knownfix.extract.advice.roles import role_terms, words_of
from knownfix.extract.quotation import as_blocks
from knownfix.markup.notes import parse
from knownfix.markup.output import code, fenced, link, phrase, prose, quoted
from knownfix.model import wording
from knownfix.model.answer import Advice, Answer, Result
from knownfix.model.urls import is_web_address
from knownfix.privacy import public_answer

LAST_SENTENCE = "Could you try that, and tell us whether it helps?"

_LONGEST_ECHO = 120
# A reply goes out in the project's name, so both its remedy and its thread must be probable.
_LEAST_CHANCE = 0.6
# A shorter message, such as "expected expression", has too many causes.
_FEWEST_WORDS = 5
# More prose than this is a discussion of the other asker's case.
_LONGEST_ADVICE = 800
# A question, a mention or "see #12" is a step in somebody else's conversation.
_CONVERSATION = re.compile(r"\w\s?[?\uff1f](?!\w)|(?<![\w/])@\w|(?<!\w)#\d")
# A link to one of these adds a cross-reference to it, as `#12` does.
_REFERENCE = re.compile(r"/(?:issues|pull|discussions|merge_requests|commit)/", re.IGNORECASE)
_MARKS = {"em": "*", "strong": "**", "s": "~~", "br": "\n"}


def draft_reply(answer: Answer) -> str:
    """The reply as Markdown, or nothing when unsure."""
    if not (advice := sure_advice(public_answer(answer))):
        return ""
    paragraphs = (_from_note if advice.evidence == "note" else _from_thread)(advice)
    return "\n\n".join(filter(None, [*paragraphs, LAST_SENTENCE]))


def sure_advice(answer: Answer) -> Advice | None:
    """The first remedy, if it is safe to post. Only a note can answer a question with no error."""
    first = next(iter(answer.advice), None)
    if not (first and may_be_posted(first)) or wording.other_error(answer, first):
        return None
    if first.evidence == "note":
        return first
    quoted_from = (r for r in answer.offered if {r.url, *r.duplicates} & {*first.threads[:1]})
    thread = next(quoted_from, None)
    if not thread or first.other_name:
        return None
    if first.evidence == "moderator" and thread.match == "same":
        return first
    return first if _is_same_problem(first, thread) and _stands_alone(first, thread) else None


def may_be_posted(advice: Advice) -> bool:
    """What can be told from a remedy alone: it worked, may help, and is not in their version."""
    is_had = advice.history or advice.release.endswith("installed")
    return advice.is_known and advice.chance >= _LEAST_CHANCE and not is_had


def _is_same_problem(advice: Advice, thread: Result) -> bool:
    # A signature may add frames to a message, and a line may add a path.
    words = min(len(text.split()) for text in (thread.signature, thread.line, advice.asked))
    is_for_it = thread.signature in advice.signatures and thread.match != "related"
    return is_for_it and words >= _FEWEST_WORDS and thread.chance >= _LEAST_CHANCE


def _stands_alone(advice: Advice, thread: Result) -> bool:
    """Whether the advice makes sense outside its thread. Most is written for one asker."""
    blocks = as_blocks(advice.text)
    roles = shipped_model().roles.roles(role_terms(words_of(blocks), ()))
    if advice.evidence == "merged" or roles.patched == max(roles):
        # Someone who may have the change already is more likely reporting a new bug.
        is_its_bug = thread.match == "same" and advice.signatures[0] == thread.signature
        return is_its_bug and advice.release == "upgrade"
    if roles.worked > max(roles.advice, roles.solved):  # all is well, but it does not say how
        return False
    said = "\n\n".join(block.text for block in blocks if block.kind != "code")
    return len(said) <= _LONGEST_ADVICE and not _CONVERSATION.search(said)


def _from_note(note: Advice) -> Iterator[str]:
    if note.asked:
        yield f"Thanks for the report! {_their_error(note)} is one that we know."
    else:
        yield "Thanks for asking! This has come up before, and here is our answer."
    yield _postable(note.text)
    source = f"Source: {link('our note on it', note.url)}." if is_web_address(note.url) else ""
    yield " ".join(filter(None, [source, wording.release_advice(note, code)]))


def _from_thread(advice: Advice) -> Iterator[str]:
    other = link("another thread", advice.threads[0])
    came_up = "also came up" if advice.same_error else "is like one that came up"
    yield f"Thanks for the report! {_their_error(advice)} {came_up} in {other}."
    yield "Your cause may be another, but this is what fixed it for others:"
    yield _quoted(advice.text)
    author = f", by {code(advice.author)}" if advice.author else ""
    source = f"Source: {link(wording.evidence(advice), advice.url)}{author}."
    agreement = wording.agreement(advice)
    notes = (source, wording.release_advice(advice, code), agreement and f"It was {agreement}.")
    yield " ".join(filter(None, notes))


def _their_error(advice: Advice) -> str:
    """Repeat only a short line: a long one is mostly a path, or the asker's own sentence."""
    return f"The error {code(advice.asked)}" if len(advice.asked) <= _LONGEST_ECHO else "This error"


def _quoted(text: str) -> str:
    blocks = [
        fenced(block.text.strip("\n")) if block.kind == "code" else prose(block.text.strip())
        for block in as_blocks(text)
    ]
    return quoted("\n\n".join(blocks))


def _postable(markdown: str) -> str:
    """Rewrite a note's Markdown so that it is safe to post, since it may come from another site.

    Lists, tables, quotations, emphasis, code, links and images stay. Mentions, HTML and references
    to issues become code.
    """
    return "\n\n".join(_blocks(iter(parse(markdown))))


def _blocks(tokens: Iterator[Token]) -> list[str]:
    """Render tokens up to the end of the block that holds them."""
    blocks = []
    for token in tokens:
        if token.nesting < 0:
            break
        blocks.append(_block(token, _blocks(tokens) if token.nesting else []))
    return list(filter(None, blocks))


def _block(token: Token, inner: Sequence[str]) -> str:
    match token.tag:
        case "":
            return _inline(iter(token.children or ())).strip()
        case "code":
            return fenced(token.content.strip("\n"))
        case "blockquote":
            return quoted("\n\n".join(inner))
        case "li":
            marker = f"{token.info}. " if token.info else "- "
            return marker + indent("\n\n".join(inner), " " * len(marker)).lstrip()
        case "th" | "td":  # even in code, a bar would end the cell
            return " " + "".join(inner).replace("|", "\\|") + " |"
        case "tr":
            return "|" + "".join(inner)
        case "thead":
            return f"{inner[0]}\n|{' --- |' * inner[0].count(' |')}"
        case "h1" | "h2" | "h3" | "h4" | "h5" | "h6":
            return "".join(f"### {text}" for text in inner)
        case _:
            return "\n".join(inner)


def _inline(tokens: Iterator[Token]) -> str:
    """Render tokens up to the end of the link that holds them."""
    text = ""
    for token in tokens:
        if token.type == "link_close":
            break
        piece = _piece(token, tokens)
        # Side by side, these would make a longer fence or an image.
        text += " " * (text[-1:] + piece[:1] in ("``", "![")) + piece
    return text


def _piece(token: Token, rest: Iterator[Token]) -> str:
    match token.type:
        case "text":
            return phrase(token.content)
        case "code_inline":
            return code(token.content) or " "
        case "image":
            return "!" + link(
                " ".join(re.findall(r"[^\W_]+", token.content)), str(token.attrs["src"])
            )
        case "link_open":
            words, url = _inline(rest), str(token.attrs["href"])
            if not _REFERENCE.search(url):
                return link(words, url)
            return words if token.markup == "autolink" else f"{words} ({code(url)})"
        case _:
            return _MARKS[token.tag]
