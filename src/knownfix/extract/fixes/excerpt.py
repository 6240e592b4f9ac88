"""Choose the words of a post to quote: the part that holds the fix, or that judges one."""

import re
from collections.abc import Sequence

from knownfix.extract.fixes.cues import Sentence, sentences_in
from knownfix.extract.fixes.turn import Turn
from knownfix.extract.quotation import as_text
from knownfix.model.thread import Block

_PROSE_BUDGET = 900
_CODE_BUDGET = 8000
_VERDICT_BUDGET = 280
_MOST_BLOCKS_WEIGHED = 200
_MOST_LINKS_SPELLED = 5
_BREAK = re.compile(r"(?<=[.!?] )(?=[A-Z])|(?<=[^\\]\n)")
_GAP = Block("prose", "[…]")

_WORTH = {
    "workaround": 4, "remedy": 4, "solved": 4, "realised": 3, "worked": 3, "how": 2, "advice": 2,
    "released": 2, "elsewhere": 2, "edit": 2, "cause": 1, "asks_more": -1, "failed": -1,
}  # fmt: skip
_VERDICT_CUES = {
    "worked": ("worked", "solved", "works"),
    "progress": ("progress", "worked"),
    "failed": ("regressed", "failed", "same"),
}


def quote_fix(blocks: Sequence[Block]) -> str:
    """A short post whole, and of a long one the passage with the most advice in it."""
    own = [block for block in blocks if block.kind != "quote"] or list(blocks)
    if sum(map(_cost, own)) <= _PROSE_BUDGET:
        return as_text(_with_links([_shortened(block) for block in own]))
    pieces = [piece for block in own for piece in _pieces(block)]
    start, end = _best_passage(pieces)
    passage = _with_links([_shortened(block) for block in pieces[start:end]])
    return as_text([_GAP] * (start > 0) + passage + [_GAP] * (end < len(pieces)))


def quote_verdict(turn: Turn) -> str:
    """What a post says of a fix, on one line."""
    sentences = turn.sentences
    if sum(len(sentence.text) for sentence in sentences) > _VERDICT_BUDGET:
        sentences = _telling(sentences, _VERDICT_CUES.get(turn.verdict, ())) or sentences
    words = " ".join(" ".join(sentence.text for sentence in sentences).split())
    if len(words) > _VERDICT_BUDGET:
        return words[:_VERDICT_BUDGET].rsplit(" ", 1)[0] + " …"
    return words or (turn.errors[0].line if turn.errors else "")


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


def _best_passage(blocks: list[Block]) -> tuple[int, int]:
    """The run of blocks within the budget that is worth most, and starts where the worth does."""
    worth = [_worth(block) for block in blocks]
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


def _worth(block: Block) -> int:
    if block.kind == "code":
        return 1
    cues = {cue for sentence in sentences_in(block.text) for cue in sentence.cues}
    return sum(_WORTH.get(cue, 0) for cue in cues)


def _shortened(block: Block) -> Block:
    if len(block.text) <= _CODE_BUDGET:
        return block
    return block._replace(text=block.text[:_CODE_BUDGET].rsplit("\n", 1)[0] + "\n[…]")


def _with_links(blocks: list[Block]) -> list[Block]:
    """Spell out the addresses behind words such as "see here", which plain text would lose."""
    hidden = dict.fromkeys(url for block in blocks for url in block.links)
    text = "\n".join(block.text for block in blocks) if hidden else ""
    urls = [url for url in list(hidden)[:_MOST_LINKS_SPELLED] if url not in text]
    return [*blocks, Block("prose", "\n".join(urls))] if urls else blocks
