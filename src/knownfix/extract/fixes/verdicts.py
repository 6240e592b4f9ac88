"""Judge a reply by its cues: what it says came of a fix, and whether it offers anything."""

from itertools import pairwise

from knownfix.extract.fixes.cues import Sentence
from knownfix.extract.fixes.turn import Turn, Verdict

_SUCCESS = frozenset({"worked", "solved"})
_FAILURE = frozenset({"failed", "regressed"})
_OUTCOMES = _SUCCESS | _FAILURE
_DELAY = frozenset({"asks_more", "waiting", "will_try", "housekeeping", "redirect"})
EMPTY = _DELAY | {"thanks", "parting", "unsure"}
_COMPLAINTS = ("ping", "same", "reproduces")
_VENTURES = frozenset({"guess", "norm", "pointer", "release"})
_PERSONAL = frozenset({"me", "my", "us", "here", "tried", "still", "luck"})

_WORDS_OF_A_REMARK = 12  # a post this short makes one point
_WORDS_OF_AN_EXPLANATION = 35


def verdict_of(turn: Turn, *, repeats_error: bool = False) -> Verdict:
    """What a post says came of trying something. Where it says both, its last word counts."""
    outcomes = [cue for sentence in turn.sentences for cue in sentence.cues if cue in _OUTCOMES]
    if "solved" in outcomes and not turn.says("but", "regressed", "progress") and not repeats_error:
        outcomes.append("solved")  # an account of a fix goes on to tell what had failed
    got_further = turn.by_asker and turn.says("progress", "further") and not repeats_error
    if got_further and (not outcomes or "worked" in turn.cues):
        return "progress"
    if outcomes and outcomes[-1] in _SUCCESS:
        return "worked" if turn.by_asker or _speaks_from_experience(turn) else ""
    if "worked" in turn.cues and "regressed" not in turn.cues:
        return ""  # it helped, but not enough
    if turn.by_asker and (outcomes or repeats_error or "same" in turn.cues):
        return "failed"
    if outcomes and any(map(tells_own_failure, turn.sentences)):
        return "failed"
    return _milder_verdict(turn)


def tells_own_fix(turn: Turn, *, unprompted: bool) -> bool:
    """Whether its author got past the problem, and says how.

    `unprompted` means that nobody had offered anything, so success can only be their own.
    """
    if turn.verdict != "worked":
        return False
    if any(map(_names_its_means, turn.sentences)):
        return True
    if turn.says("how", "realised", "remedy", "workaround"):
        return turn.has_code or turn.word_count > _WORDS_OF_A_REMARK // 2
    has_detail = turn.has_code or turn.has_link or turn.word_count > _WORDS_OF_A_REMARK
    return has_detail and not turn.errors and (unprompted or "solved" in turn.cues)


def gives_the_means(turn: Turn) -> bool:
    """Whether an account of success has more in it than "solved, thanks to all"."""
    if turn.shows_code or turn.has_link or turn.word_count > _WORDS_OF_AN_EXPLANATION:
        return True
    explains = turn.advises or turn.says("how", "realised", "cause", "norm")
    return explains or any(map(_names_its_means, turn.sentences))


def tells_own_failure(sentence: Sentence) -> bool:
    """A helper's "threads do not work with fork" is an explanation, not a report."""
    if _FAILURE.isdisjoint(sentence.cues):
        return False
    is_terse = len(sentence.words) < _WORDS_OF_A_REMARK // 2
    return is_terse or "regressed" in sentence.cues or not _PERSONAL.isdisjoint(sentence.words)


def is_chatter(turn: Turn) -> bool:
    """Whether a post only asks, waits, thanks or joins the complaint."""
    if turn.advises or turn.tells_own_fix:
        return False
    if turn.says("cause", "explains", "hint"):
        return "ping" in turn.cues
    if turn.verdict in ("worked", "progress", "failed") or turn.says(*_COMPLAINTS):
        return True
    statements = [s for s in turn.sentences if not s.asks and EMPTY.isdisjoint(s.cues)]
    words = sum([len(sentence.words) for sentence in statements])
    if _DELAY.isdisjoint(turn.cues):
        return words < 3 and not (turn.shows_code or turn.has_link)
    ventures = any(not _VENTURES.isdisjoint(sentence.cues) for sentence in statements)
    return words < (_WORDS_OF_A_REMARK if ventures else _WORDS_OF_AN_EXPLANATION)


def is_content(turn: Turn) -> bool:
    """Whether a post thanks or confirms, and wants nothing more."""
    if turn.verdict not in ("worked", "thanks") or turn.questions or "but" in turn.cues:
        return False
    return turn.verdict == "worked" or not (turn.errors or turn.says("request", "trouble"))


def bears_out(turn: Turn, claim: Turn) -> bool:
    """Whether an asker answers "it works in the new version" with "yes" or "it does"."""
    if not (turn.by_asker and turn.sentences and claim.says("works", "released")):
        return False
    first = turn.sentences[0]
    agrees = "yes" in first.cues or " ".join(first.words) in ("it is", "it does", "so it does")
    return agrees and not (claim.questions or turn.questions or "but" in turn.cues)


def _milder_verdict(turn: Turn) -> Verdict:
    if turn.by_asker and "realised" in turn.cues and not (turn.questions or turn.errors):
        return "worked"
    if "will_try" in turn.cues:
        return "will_try"
    if _plainly_works(turn):
        return "worked"
    return "thanks" if "thanks" in turn.cues or (turn.by_asker and "praise" in turn.cues) else ""


def _plainly_works(turn: Turn) -> bool:
    """A bare "it works" may speak of anything, so it counts only in a contented post."""
    if not turn.by_asker or turn.errors or "but" in turn.cues:
        return False
    if "works" not in turn.cues:
        return {"released", "thanks"} <= turn.cues and turn.word_count < _WORDS_OF_A_REMARK
    return turn.word_count < _WORDS_OF_A_REMARK or turn.says("thanks", "praise", "yes", "how")


def _names_its_means(sentence: Sentence) -> bool:
    """Such as "reinstalling it did the trick", or "solved by starting over"."""
    if _SUCCESS.isdisjoint(sentence.cues):
        return False
    pairs = pairwise([",", *sentence.words])
    return any(first in (",", "by") and _is_gerund(second) for first, second in pairs)


def _is_gerund(word: str) -> bool:
    return word.endswith("ing") and not word.endswith(("thing", "working", "closing", "amazing"))


def _speaks_from_experience(turn: Turn) -> bool:
    """A bystander's "that solves it" may be an opinion."""
    if turn.word_count < _WORDS_OF_A_REMARK or turn.says("thanks", "same", "solved", "yes"):
        return True
    return any("worked" in s.cues and not _PERSONAL.isdisjoint(s.words) for s in turn.sentences)
