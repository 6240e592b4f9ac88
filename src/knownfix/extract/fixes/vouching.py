"""Tell a real "that fixed it" from a post that only has the words.

A verdict is read generously, as one sign among many. To call a reply a fix takes more.
"""

from knownfix.extract.fixes.cues import Sentence
from knownfix.extract.fixes.turn import Turn

_SUCCESS = frozenset({"worked", "solved", "further"})
_SETBACKS = frozenset({"failed", "regressed", "same", "trouble", "no"})
_PRONOUNS = frozenset(
    {"it", "its", "this", "that", "now", "everything", "all", "both", "your", "suggested"}
)
_SELVES = frozenset({"me", "my", "mine", "us", "our", "here", "too"})
_WORDS_OF_A_REMARK = 10


def vouches(turn: Turn) -> bool:
    """Whether a post says firmly, and from its author's own experience, that the error is gone."""
    if turn.verdict not in ("worked", "progress") or not _had_the_error(turn):
        return False
    claims = [at for at, sentence in enumerate(turn.sentences) if _claims(sentence, turn)]
    if not claims:
        return False
    if turn.verdict == "progress" or turn.errors:
        # One error gave way to the next, which a bare "it works" does not show.
        return any(not _SUCCESS.isdisjoint(turn.sentences[at].cues) for at in claims)
    return not _is_taken_back(turn.sentences[claims[-1] :])


def _had_the_error(turn: Turn) -> bool:
    if turn.by_asker or "same" in turn.cues:
        return True
    claims = (s for s in turn.sentences if not _SUCCESS.isdisjoint(s.cues))
    is_personal = "thanks" in turn.cues or any(not _SELVES.isdisjoint(s.words) for s in claims)
    return is_personal and turn.post.role != "staff"


def _claims(sentence: Sentence, turn: Turn) -> bool:
    if not _SUCCESS.isdisjoint(sentence.cues):
        return True
    if "released" in sentence.cues:
        return turn.is_brief and "thanks" in turn.cues
    if "realised" in sentence.cues:
        return not turn.questions
    if turn.verdict == "worked" and "yes" in sentence.cues and turn.is_brief:
        return not turn.questions
    if "works" not in sentence.cues or (turn.questions and "thanks" not in turn.cues):
        return False
    # In a longer sentence, what works is often something else.
    is_short = len(sentence.words) <= _WORDS_OF_A_REMARK
    is_of_the_advice = not _PRONOUNS.isdisjoint(sentence.words)
    is_the_point = sentence.words[-1] in ("works", "worked", "now")
    return is_short + is_of_the_advice + is_the_point + turn.says("thanks", "praise", "how") >= 2


def _is_taken_back(sentences: list[Sentence]) -> bool:
    """Whether "but" and some trouble follow the claim with which these sentences begin."""
    claim, *rest = sentences
    success = max((at for at, cue in enumerate(claim.cues) if cue in _SUCCESS), default=0)
    cues = claim.cues[success:] + (rest[0].cues if rest else [])
    return "but" in cues and not _SETBACKS.isdisjoint(cues[cues.index("but") :])
