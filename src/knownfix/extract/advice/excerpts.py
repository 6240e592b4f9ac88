"""Cut a post down to its author's own words, and those into parts that can be quoted alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise

from knownfix.extract.quotation import as_text
from knownfix.model.thread import Block, Post

_GAP = Block("prose", "[…]")

# In characters of prose. A text up to `_WHOLE` is not cut. A part of a longer one ends at the first
# break after `_PART`, or after `_RECIPE` among steps and commands.
_WHOLE, _PART, _RECIPE = 700, 400, 2000
_LONGEST_CITATION = 900
_LONGEST_BLOCK = 8000
_LONGEST_REMARK = 280
_MOST_LINKS_SHOWN = 5
_CLOSING_BLOCKS = 4

_NAMES = r"(?:[ ,]{0,2}(?:@\S+|(?:Dr|Prof|Mr|Ms)\.|[A-Z][\w-]*|all|there|again|everyone)){0,3}"
_GREETING = re.compile(rf"(?i:hi|hello|hey|dear)\b{_NAMES} ?(?:[,!.:]\s*|\n\s*|$)")
_THANKS = re.compile(
    r"(?:@\S+ )?(?i:(?:many )?thanks?(?: you)?)\b(?:(?! but |`)[^.!?,:\n]){0,60}[.!]+(?:\s+|$)"
)
_SIGN_OFF = re.compile(
    r"(?i:(?:all the |best|kind|warm|many)? ?(?:regards|wishes|thanks|best)|cheers|sincerely|hth"
    r"|hope (?:this|that|it) helps|good luck|thank you)[,.!]*(?:\s+-*[A-Z][\w.-]{0,20}){0,3}"
)
_SIGNATURE = re.compile(r"[-–—~/ ]{0,3}[A-Z][a-z]{1,20}(?: [A-Z][a-z]{1,20})?")
# What a reply by email brings along to a tracker or a forum.
_MAIL_CLUTTER = re.compile(
    r"^(?:On (?s:.){8,250}?\swrote:\s*$|[-—]*\s*You are receiving this because"
    r"|[-—]*\s*Reply to this email directly|Sent from (?:my|Mail) |-{3,} ?Original Message"
    r"|(?:_{8,}\s*)?From: .{3,200}\n(?:Sent|Date): )",
    re.MULTILINE,
)
_ATTRIBUTION = re.compile(r"\d:\d\d|\w@\w|\b(?:wrote|writes|said|commented)\W*$")
_POINTS_BACK = re.compile(r"(?i)(?:this|that|these|those|yes|no)\b.{0,100}")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?] )(?=[A-Z])|(?<=[^\\]\n)")
_STEP = re.compile(r"(?i)\s*(?:\d{1,2}[.)]|[-*•] |step \d|then\b|next\b|after th|and\b|finally\b)")
_UPDATE = re.compile(
    r"(?im)^(?=[ *_#\[(-]{0,6}(?:(?:final )?(?:edit(?:ed)?|updated?|upd)(?: ?#?\d{1,2})?"
    r"|(?:re)?solved|fixed|solution(?=[*_]{0,2}:))(?: ?\([^()\n]{0,30}\))?[*_]{0,2} ?"
    r"(?:[:\]!–—]|- |$))"
)


def own_words(post: Post, blocks: Sequence[Block]) -> list[Block]:
    """A post without what it quotes, unless its words need that, and without a mail's clutter."""
    if post.markup == "mail":  # which quotes the whole exchange
        signatures = {post.author, post.author.partition(" ")[0]}
        return [b for b in blocks if b.kind != "quote" and b.text.strip(" -\n") not in signatures]
    own = []
    for lead, block in pairwise([_GAP, *blocks]):
        if block.kind == "quote":
            if _cites(lead, block):
                own.append(_as_prose(block))
        elif block.kind == "prose" and (clutter := _MAIL_CLUTTER.search(block.text)):
            if words := block.text[: clutter.start()].rstrip("\n —-"):
                own.append(Block("prose", words))
            if not clutter[0].startswith("On "):
                break
        else:
            own.append(block)
    return own


def without_courtesies(blocks: Sequence[Block]) -> list[Block]:
    """Leave out a greeting, thanks that come first, and a sign-off, if anything else is left."""
    kept = list(blocks)
    for courtesy in _GREETING, _THANKS:
        if kept and kept[0].kind == "prose" and (found := courtesy.match(kept[0].text)):
            rest = kept[0].text[found.end() :]
            kept[:1] = [kept[0]._replace(text=rest)] if rest else []
    for at in range(max(len(kept) - _CLOSING_BLOCKS, 1), len(kept)):
        closing = kept[at].kind == "prose" and _SIGN_OFF.fullmatch(kept[at].text.strip())
        if closing and all(block.kind == "prose" and _is_brief(block) for block in kept[at:]):
            return kept[:at]
    is_signed = len(kept) > 1 and kept[-1].kind == "prose" and _SIGNATURE.fullmatch(kept[-1].text)
    return (kept[:-1] if is_signed and not kept[-2].text.endswith(":") else kept) or list(blocks)


def with_needed_quote(own: list[Block], post: Post, blocks: Sequence[Block]) -> list[Block]:
    """A reply such as "This line has to go" needs the quotation above it."""
    quote = next((block for block in blocks if block.kind == "quote"), None)
    if not quote or post.markup == "mail" or len(own) != 1 or len(quote.text) > _PART:
        return own
    return [_as_prose(quote), *own] if _POINTS_BACK.fullmatch(own[0].text) else own


def update_in(blocks: Sequence[Block]) -> list[Block]:
    """What its author added to a post later, from a label such as "Update:" or "[Solved]" on."""
    for at, block in enumerate(blocks):
        if block.kind == "prose" and (label := _UPDATE.search(block.text)):
            return [block._replace(text=block.text[label.start() :]), *blocks[at + 1 :]]
    return []


def parts_of(blocks: Sequence[Block]) -> list[list[Block]]:
    """A short text whole, and a long one in parts. Code stays with the words that lead to it."""
    if sum(map(_cost, blocks)) <= _WHOLE:
        return [list(blocks)]
    parts: list[list[Block]] = [[]]
    spent, last = 0, _GAP
    for block in chain.from_iterable(map(_pieces, blocks)):
        is_step = block.kind == "code" or last.text.endswith(":") or _STEP.match(block.text)
        is_update = block.kind == "prose" and _UPDATE.match(block.text)
        if parts[-1] and (is_update or spent >= (_RECIPE if is_step else _PART)):
            parts.append([])
            spent = 0
        parts[-1].append(block)
        spent, last = spent + _cost(block), block
    return parts


def quoted(parts: Sequence[Sequence[Block]], chosen: Sequence[int]) -> str:
    """The chosen parts in their order, with a mark for each cut."""
    blocks: list[Block] = []
    for before, at in pairwise([-1, *sorted(chosen)]):
        if at > before + 1:
            blocks.append(_GAP)
        blocks += map(_shortened, parts[at])
    blocks = _with_links(blocks)
    return as_text([*blocks, _GAP] if max(chosen) < len(parts) - 1 else blocks)


def remark(blocks: Sequence[Block]) -> str:
    """The start of a text's prose, on one line."""
    prose = " ".join(block.text[: 2 * _LONGEST_REMARK] for block in blocks if block.kind == "prose")
    words = " ".join(prose.split())
    if len(words) > _LONGEST_REMARK:
        return words[:_LONGEST_REMARK].rsplit(" ", 1)[0] + " …"
    return words


def _cites(lead: Block, quote: Block) -> bool:
    """Whether a quotation is part of the answer, as after "The manual says:"."""
    if lead.kind != "prose" or len(quote.text) > _LONGEST_CITATION:
        return False
    words = lead.text.rstrip()[-_PART:]
    return words.endswith(":") and not _ATTRIBUTION.search(words)


def _as_prose(quote: Block) -> Block:
    lines = (f"> {line}" for line in quote.text.strip().split("\n"))
    return Block("prose", "\n".join(lines), quote.links)


def _is_brief(block: Block) -> bool:
    return len(block.text) < _PART // 4


def _cost(block: Block) -> int:
    """Code counts for less, so that a recipe keeps all of its commands."""
    return min(len(block.text) // 3, _PART) if block.kind == "code" else len(block.text)


def _pieces(block: Block) -> Iterator[Block]:
    """Cut a paragraph before an "Update:", and an overlong one between sentences or lines."""
    if block.kind == "code":
        yield block
        return
    for section in _UPDATE.split(block.text):
        texts = [""]
        for sentence in _SENTENCE_BREAK.split(section) if len(section) > _WHOLE else [section]:
            if len(texts[-1]) > _PART:
                texts.append("")
            texts[-1] += sentence
        yield from (Block("prose", text.strip(), block.links) for text in texts if text.strip())


def _shortened(block: Block) -> Block:
    if len(block.text) <= _LONGEST_BLOCK:
        return block
    return block._replace(text=block.text[:_LONGEST_BLOCK].rsplit("\n", 1)[0] + "\n[…]")


def _with_links(blocks: list[Block]) -> list[Block]:
    """Spell out the addresses behind words such as "see here", which plain text would lose."""
    hidden = dict.fromkeys(url for block in blocks for url in block.links)
    text = "\n".join(block.text for block in blocks) if hidden else ""
    urls = [
        url
        for url in list(hidden)[:_MOST_LINKS_SHOWN]
        if url not in text and f"@{url.rpartition('/')[2] or url}" not in text  # not a profile
    ]
    return [*blocks, Block("prose", "\n".join(urls))] if urls else blocks
