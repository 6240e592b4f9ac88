"""Choose the words of a post to quote: the part that holds the fix, or that judges one."""

import re
from collections.abc import Sequence
from itertools import pairwise

from knownfix.extract.fixes.cues import Sentence, sentences_in, stems_of
from knownfix.extract.fixes.turn import Turn
from knownfix.extract.quotation import as_text
from knownfix.model.thread import Block

_WHOLE_BUDGET = 1200
_PROSE_BUDGET = 900
_QUOTE_BUDGET = 400
_CODE_BUDGET = 8000
_VERDICT_BUDGET = 280
_MOST_BLOCKS_WEIGHED = 200
_MOST_LINKS_SPELLED = 5
_BREAK = re.compile(r"(?<=[.!?] )(?=[A-Z])|(?<=[^\\]\n)")
_GREETING = re.compile(
    r"(?i:hi|hello|hey|dear)\b[ ,]?(?: ?(?:@\S+|[A-Z][\w.-]*|all|there)){0,3}[,!.:]?"
)
_SIGN_OFF = re.compile(
    r"(?i:(?:best|kind|warm|many)? ?(?:regards|wishes|thanks)|best|cheers|sincerely|hth)[,.!]?"
    r"(?:\s+-*[A-Z][\w.-]{0,20}){0,3}"
)
# As in "On 3 May at 10:02, Ann wrote:", in whichever language.
_ATTRIBUTION = re.compile(r"\d:\d\d|\w@\w|\b(?:wrote|writes|said|commented)\W*$")
_POINTERS = frozenset({"this", "that", "thats", "these", "those"})
_GAP = Block("prose", "[…]")

_WORTH = {
    "workaround": 4, "remedy": 4, "solved": 4, "realised": 3, "worked": 3, "how": 2, "advice": 2,
    "released": 2, "elsewhere": 2, "edit": 2, "explains": 2, "cause": 1,
    "hint": 1, "norm": 1, "asks_more": -1, "failed": -1,
}  # fmt: skip
_MOST_WORTH_OF_ECHO = 3
_VERDICT_CUES = {
    "worked": ("worked", "solved", "works"),
    "progress": ("further", "progress", "worked"),
    "failed": ("regressed", "failed", "same"),
}


def quote_post(turn: Turn) -> str:
    """What a post offers, with the words that it quotes if its own only point to those."""
    quote = next((block for block in turn.blocks if block.kind == "quote"), None)
    echoed = turn.confirmation.stems if turn.confirmation else frozenset()
    if turn.post.markup == "mail":  # which quotes the whole exchange
        return quote_fix(turn.blocks, echoed)
    if quote and points_back(turn) and _cost(quote) <= _QUOTE_BUDGET:
        return f"{_as_prose(quote).text}\n\n{quote_fix(turn.blocks)}"
    later = (_as_prose(b) if _cites(lead, b) else b for lead, b in pairwise(turn.blocks))
    return quote_fix([*turn.blocks[:1], *later], echoed, from_start=turn.is_voted_answer)


def points_back(turn: Turn) -> bool:
    """Whether a post is little more than "yes, that" or "see above"."""
    if turn.has_code or turn.has_link or not turn.sentences or not turn.is_brief:
        return False
    words = [word for sentence in turn.sentences for word in sentence.words]
    return turn.says("yes", "no") or "above" in words or not _POINTERS.isdisjoint(words[:3])


def quote_fix(
    blocks: Sequence[Block], echoed: frozenset[str] = frozenset(), *, from_start: bool = False
) -> str:
    """A short post whole, and of a long one the two passages with the most advice in them.

    `echoed` holds the stems of a confirmation, which often repeats the part that helped.
    `from_start` makes the opening one of the two: an answer written for votes leads with its point.
    """
    own = [block for block in blocks if block.kind != "quote"] or list(blocks)
    own = _without_courtesies(own)
    if sum(map(_cost, own)) <= _WHOLE_BUDGET:
        return as_text(_with_links([_shortened(block) for block in own]))
    pieces = [piece for block in own for piece in _pieces(block)]
    kept: list[Block] = []
    position = 0
    worth = [_worth(piece, echoed) for piece in pieces]
    main = (0, _end_of_passage(pieces, 0)) if from_start else _best_passage(pieces, worth)
    for start, end in _passages(pieces, worth, main):
        kept += [_GAP] * (start > position) + [_shortened(block) for block in pieces[start:end]]
        position = end
    return as_text(_with_links(kept) + [_GAP] * (position < len(pieces)))


def quote_verdict(turn: Turn) -> str:
    """What a post says of a fix, on one line."""
    sentences = turn.sentences
    if sum(len(sentence.text) for sentence in sentences) > _VERDICT_BUDGET:
        sentences = _telling(sentences, _VERDICT_CUES.get(turn.verdict, ())) or sentences
    words = " ".join(" ".join(sentence.text for sentence in sentences).split())
    if len(words) > _VERDICT_BUDGET:
        return words[:_VERDICT_BUDGET].rsplit(" ", 1)[0] + " …"
    return words or (turn.errors[0].line if turn.errors else "")


def is_quoted_whole(verdict: Turn) -> bool:
    """Whether `quote_verdict` leaves nothing of a post out."""
    length = sum(len(sentence.text) for sentence in verdict.sentences)
    return length <= _VERDICT_BUDGET and not verdict.has_code


def _cites(lead: Block, block: Block) -> bool:
    """Whether a quotation is part of the answer, as after "The manual says:"."""
    if (lead.kind, block.kind) != ("prose", "quote") or _cost(block) > _PROSE_BUDGET:
        return False
    words = lead.text.rstrip()[-_QUOTE_BUDGET:]
    return words.endswith(":") and not _ATTRIBUTION.search(words)


def _as_prose(quote: Block) -> Block:
    lines = (f"> {line}" for line in quote.text.strip().split("\n"))
    return Block("prose", "\n".join(lines), quote.links)


def _telling(sentences: list[Sentence], cues: tuple[str, ...]) -> list[Sentence]:
    return [sentence for sentence in sentences if any(cue in sentence.cues for cue in cues)]


def _cost(block: Block) -> int:
    """Code is nearly free, so that a recipe keeps all of its commands. A long log is not."""
    if block.kind == "code":
        return min(len(block.text) // 8, _PROSE_BUDGET // 2) + 10
    return len(block.text) + 10


def _pieces(block: Block) -> list[Block]:
    """Cut an overlong paragraph between its sentences or lines."""
    if block.kind == "code" or _cost(block) <= _PROSE_BUDGET:
        return [block]
    texts = [""]
    for part in _BREAK.split(block.text):
        if len(texts[-1]) > _PROSE_BUDGET // 3:
            texts.append("")
        texts[-1] += part
    return [Block("prose", text.strip(), block.links) for text in texts if text.strip()]


def _passages(
    blocks: list[Block], worth: list[int], main: tuple[int, int]
) -> list[tuple[int, int]]:
    """The main passage, and the best of the rest if that advises too, in their order."""
    start, end = main
    others = []
    for first, last in (0, start), (end, len(blocks)):
        if max(worth[first:last], default=0) >= _WORTH["advice"]:
            since, until = _best_passage(blocks[first:last], worth[first:last])
            others.append((first + since, first + until))
    others.sort(key=lambda span: -sum(worth[span[0] : span[1]]))
    return sorted([(start, end), *others[:1]])


def _best_passage(blocks: list[Block], worth: list[int]) -> tuple[int, int]:
    """The run of blocks within the budget that is worth most, and starts where the worth does."""
    starts = [i for i, block in enumerate(blocks) if worth[i] > 0 and block.kind != "code"]
    spans = [(start, _end_of_passage(blocks, start)) for start in starts[:_MOST_BLOCKS_WEIGHED]]
    spans = spans or [(0, _end_of_passage(blocks, 0))]
    start, end = max(spans, key=lambda span: sum(worth[span[0] : span[1]]))
    # "That fixed it" may point back at the command above it.
    while start and sum(map(_cost, blocks[start - 1 : end])) <= _PROSE_BUDGET:
        if blocks[start - 1].kind != "code" and blocks[start].kind != "code":
            break
        start -= 1
    return start, end


def _end_of_passage(blocks: list[Block], start: int) -> int:
    end, spent = start + 1, _cost(blocks[start])
    while end < len(blocks):
        spent += _cost(blocks[end])
        # Never part code from the words that lead to it, nor a recipe from its next step.
        leads_on = any(block.kind == "code" for block in blocks[end : end + 2])
        if spent > _PROSE_BUDGET * (3 if leads_on else 1):
            break
        end += 1
    return end


def _worth(block: Block, echoed: frozenset[str]) -> int:
    if block.kind == "code":
        return 1
    sentences = sentences_in(block.text)
    cues = {cue for sentence in sentences for cue in sentence.cues}
    shared = echoed & stems_of(word for sentence in sentences for word in sentence.words)
    return sum(_WORTH.get(cue, 0) for cue in cues) + min(len(shared), _MOST_WORTH_OF_ECHO)


def _without_courtesies(blocks: list[Block]) -> list[Block]:
    """Leave out a greeting and a sign-off that are paragraphs of their own."""
    start, end = 0, len(blocks)
    if end > 1 and blocks[0].kind == "prose" and _GREETING.fullmatch(blocks[0].text.strip()):
        start = 1
    for at in range(max(end - 3, start + 1), end):
        rest = blocks[at:]
        if all(b.kind == "prose" for b in rest) and _SIGN_OFF.fullmatch(as_text(rest).strip()):
            return blocks[start:at]
    return blocks[start:]


def _shortened(block: Block) -> Block:
    if len(block.text) <= _CODE_BUDGET:
        return block
    return block._replace(text=block.text[:_CODE_BUDGET].rsplit("\n", 1)[0] + "\n[…]")


def _with_links(blocks: list[Block]) -> list[Block]:
    """Spell out the addresses behind words such as "see here", which plain text would lose."""
    hidden = dict.fromkeys(url for block in blocks for url in block.links)
    text = "\n".join(block.text for block in blocks) if hidden else ""
    urls = [
        url
        for url in list(hidden)[:_MOST_LINKS_SPELLED]
        if url not in text and f"@{url.rpartition('/')[2] or url}" not in text  # not a profile
    ]
    return [*blocks, Block("prose", "\n".join(urls))] if urls else blocks
