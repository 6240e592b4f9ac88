"""Rules that keep an unsolved thread from getting a fix.

Accepted answers teach only which reply is best. Most threads have no answer at all, and
their best reply is a request for logs, a "same here" or an opinion.
"""

import re
from collections.abc import Iterable

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.cues import Sentence
from knownfix.extract.fixes.turn import WORDS_OF_A_BRIEF_POST, Turn
from knownfix.extract.fixes.verdicts import EMPTY, gives_the_means
from knownfix.model.fix import VOUCHED, Evidence

_WORDS_OF_AN_IDEA = 10
_WORDS_OF_A_NOTE = 60
_REPLIES_ON_THE_REPORT = 4
_SECOND_PERSON = frozenset({"you", "your", "youre"})
_PEOPLE = frozenset({"you", "we", "i", "anyone", "someone"})
_AUXILIARIES = frozenset({"is", "are", "was", "does", "do", "did", "has", "could", "would", "can"})
_VERSION = re.compile(r"\d\.\d|[#r]\d|\b(?=[a-f]{0,9}\d)[\da-f]{7}")
_OWN_FINDINGS = ("remedy", "released", "realised", "elsewhere", "workaround")


def candidates_among(turns: Iterable[Turn], conversation: Conversation) -> dict[Turn, Evidence]:
    """The replies that may be a fix, each with what there is to say for it."""
    return {turn: evidence for turn in turns if (evidence := _evidence(turn, conversation))}


def answer_beneath(head: Turn, conversation: Conversation) -> Turn | None:
    """The decisive reply of the branch that a comment began."""
    solved_by = conversation.reports.solved_by
    errors = set(solved_by(head))
    # A branch may go on to other errors than the one that its first comment was about.
    replies = (t for t in head.children if not errors or not errors.isdisjoint(solved_by(t)))
    answers = candidates_among(replies, conversation)
    return max(answers, key=lambda t: (answers[t] in VOUCHED, t.advises, t.index), default=None)


def _evidence(turn: Turn, conversation: Conversation) -> Evidence | None:
    if turn.refused or not conversation.has_problem_for(turn):
        return None
    had_it_too = bool(turn.errors or "same" in turn.cues) and not turn.confirmation
    if turn.tells_own_fix and (turn.by_asker or had_it_too) and not _muses(turn, conversation):
        is_solved = turn.vouches and gives_the_means(turn) and _reports_a_cure(turn, conversation)
        return "self_solved" if is_solved else "suggested"
    if turn.seems_to_have_helped and (not conversation.is_issue or _is_what_was_confirmed(turn)):
        is_confirmed = turn.confirmation and _reports_a_cure(turn.confirmation, conversation)
        return "confirmed" if is_confirmed and _says_enough(turn) else "suggested"
    if _explains(turn, conversation):
        return "explained"
    if _was_passed_over(turn, conversation):
        return None
    if conversation.has_branches and _ventures(turn) and answer_beneath(turn, conversation):
        return None if _was_bettered(turn) else "suggested"
    if not conversation.is_issue and _sums_up(turn, conversation):
        return "suggested"
    if (turn.is_chatter and not _pleased_asker(turn)) or _was_tried_in_vain(turn, conversation):
        return None
    is_worthy = _helps_in_tracker if conversation.is_issue else _helps_in_forum
    return "suggested" if is_worthy(turn, conversation) else None


def _reports_a_cure(witness: Turn, conversation: Conversation) -> bool:
    """In an issue with no error, "it turns out" and "yes, exactly" are talk among developers."""
    is_talk = conversation.is_issue and not conversation.reports.has_errors
    return not is_talk or witness.says("worked", "solved", "works", "workaround")


def _says_enough(turn: Turn) -> bool:
    """Whether a reader could act on a post."""
    is_concrete = turn.shows_code or turn.has_link or turn.advises or turn.says("works", "hint")
    return is_concrete or (turn.word_count >= _WORDS_OF_AN_IDEA and not turn.is_chatter)


def _explains(turn: Turn, conversation: Conversation) -> bool:
    """Whether a maintainer says why the error happens."""
    if turn.by_asker or turn.word_count < _WORDS_OF_AN_IDEA or "reproduces" in turn.cues:
        return False
    statements = [s for s in turn.sentences if "?" not in s.text and "guess" not in s.cues]
    is_ruling = any("explains" in sentence.cues for sentence in statements)
    is_diagnosis = any("cause" in sentence.cues for sentence in statements)
    is_staff = turn.post.role == "staff"
    if not conversation.is_issue:
        return is_staff and (is_ruling or is_diagnosis) and not turn.advises
    # Further down, the talk is of other things, until the issue is closed.
    is_early = turn.index <= _REPLIES_ON_THE_REPORT
    is_closed = conversation.thread.state != "open"
    is_closing = is_closed and turn.index >= len(conversation.turns) - _REPLIES_ON_THE_REPORT
    if is_ruling:
        # Many exports do not say who is staff, but a ruling on an issue that was closed counts.
        return (is_early or is_closing) and (is_staff or is_closed)
    is_sure = not (turn.advises or turn.says("asks_more", "unsure"))
    return is_diagnosis and is_early and is_staff and is_sure and conversation.purpose == "trouble"


def _ventures(turn: Turn) -> bool:
    """Whether a branch's first comment has an idea, if only in passing or as a question."""
    if turn.parent or not turn.children or turn.by_opener:
        return False
    ideas = [s for s in turn.sentences if "asks_more" not in s.cues and "ping" not in s.cues]
    stated = sum(len(s.words) for s in ideas if not s.asks and EMPTY.isdisjoint(s.cues))
    return turn.has_substance or stated >= _WORDS_OF_AN_IDEA or any(map(_probes, ideas))


def _was_bettered(head: Turn) -> bool:
    """Whether a branch's first idea failed, and a later one worked."""
    return head.objection() is not None and any(t.seems_to_have_helped for t in head.children)


def _probes(sentence: Sentence) -> bool:
    """Whether a question names a thing to check: "is the path set?", not "are you on Linux?"."""
    verb, subject, *_ = *sentence.words, ""
    return sentence.asks and verb in _AUXILIARIES and subject not in _PEOPLE


def _muses(turn: Turn, conversation: Conversation) -> bool:
    """In a tracker, a long "it turns out" or a "never mind" that asks on is still debugging."""
    if not conversation.is_issue or turn.says("worked", "workaround"):
        return False
    if turn.questions:
        return turn.word_count > WORDS_OF_A_BRIEF_POST
    return turn.word_count > _WORDS_OF_A_NOTE and not turn.says("solved", "works")


def _is_what_was_confirmed(turn: Turn) -> bool:
    """In a tracker, "it works now" often follows a release and not the comment above it."""
    if not any(map(_is_wholehearted, turn.reactions)):
        return False
    thanked = any(r.index == turn.index + 1 and "thanks" in r.cues for r in turn.reactions)
    if thanked or turn.advises:
        return True
    by_asker = any(r.by_asker and r.verdict in ("worked", "progress") for r in turn.reactions)
    return by_asker and (turn.has_substance or turn.shows_code or "works" in turn.cues)


def _is_wholehearted(reaction: Turn) -> bool:
    """A long comment that says "works" in passing is still looking into the problem."""
    is_plain = reaction.is_brief or reaction.says("thanks", "praise", "yes")
    if reaction.verdict == "progress":
        return is_plain or bool(reaction.errors)
    return reaction.verdict == "worked" and is_plain


def _was_passed_over(turn: Turn, conversation: Conversation) -> bool:
    """Whether the asker's whole answer to it is "never mind, I fixed it" in some other way."""
    last = conversation.last_by_asker
    return (
        last.index == turn.index + 1
        and last.tells_own_fix
        and last.is_brief
        and "solved" in last.cues
    )


def _was_tried_in_vain(turn: Turn, conversation: Conversation) -> bool:
    """Whether the asker's last word is that it failed. A long post may speak of other things."""
    last = conversation.last_by_asker
    return last.word_count < _WORDS_OF_A_NOTE and turn.objection() is last


def _helps_in_forum(turn: Turn, conversation: Conversation) -> bool:
    """Where someone asks for help, most statements in reply are meant as help."""
    if turn.by_opener:
        works = "works" in turn.cues and "but" not in turn.cues
        is_finding = works or turn.says(*_OWN_FINDINGS) or _is_last_word(turn, conversation)
        return is_finding and not turn.questions and turn.verdict in ("", "thanks", "worked")
    if turn.tells_own_fix or turn.has_substance:
        return True
    is_courtesy = turn.verdict == "thanks" and turn.is_brief
    return not (is_courtesy or _agrees_with_a_helper(turn, conversation))


def _agrees_with_a_helper(turn: Turn, conversation: Conversation) -> bool:
    addressee = turn.addressee
    if addressee is None or "yes" not in turn.cues:
        return False
    if conversation.has_branches and addressee is turn.parent:
        # Every reply hangs from the branch's first comment, but answers the one before it.
        addressee = next(
            (t for t in reversed(addressee.children) if t.index < turn.index), addressee
        )
    return not addressee.by_asker


def _pleased_asker(turn: Turn) -> bool:
    return any(reaction.by_asker and reaction.is_content for reaction in turn.reactions)


def _sums_up(turn: Turn, conversation: Conversation) -> bool:
    """Whether an opener has something to show, and no question or error left."""
    if not turn.by_opener or turn.questions or turn.errors or turn.says("ping", "request"):
        return False
    if turn.verdict == "worked":
        return turn.shows_code or not turn.is_brief
    if turn.verdict not in ("", "thanks"):
        return False
    is_last = turn is conversation.last_by_asker
    return turn.shows_code + (not turn.is_brief) + is_last >= 2


def _is_last_word(turn: Turn, conversation: Conversation) -> bool:
    """Whether an asker leaves a note of what to do, and no more logs."""
    complains = turn.says("but", "trouble", "request") and not turn.is_content
    notes = turn.advises or "cause" in turn.cues or ("how" in turn.cues and not complains)
    return notes and turn is conversation.last_by_asker and not turn.errors


def _helps_in_tracker(turn: Turn, conversation: Conversation) -> bool:
    """Most comments on an issue are developers' talk, so only a plain remedy counts."""
    if "workaround" in turn.cues or _names_a_release(turn):
        return True
    if turn.tells_own_fix:
        return not _muses(turn, conversation)
    if turn.by_opener or turn.says("proposal", "redirect", "same", "failed", "reproduces"):
        return False
    presses = turn.says("asks_more", "ping")
    if presses and not turn.shows_code:
        return False
    if (turn.errors or presses) and not turn.says("advice", "remedy"):
        return False
    if turn.says("elsewhere", "remedy") or any(map(_instructs, turn.sentences)):
        is_concrete = turn.shows_code or turn.word_count < _WORDS_OF_A_NOTE
        return is_concrete and (
            conversation.reports.has_errors or conversation.purpose == "trouble"
        )
    is_terse = turn.index == 1 and turn.is_brief
    return is_terse and turn.shows_code and not turn.questions and conversation.reports.has_errors


def _names_a_release(turn: Turn) -> bool:
    """A bare "fixed" leaves the reader with nothing to do; "fixed in 2.1" does not."""
    claims = [sentence for sentence in turn.sentences if "released" in sentence.cues]
    if not claims or turn.says("failed", "regressed", "waiting"):
        return False
    links = turn.has_link and turn.word_count < _WORDS_OF_A_NOTE
    return links or any("release" in s.cues or _VERSION.search(s.text) for s in claims)


def _instructs(sentence: Sentence) -> bool:
    if "advice" in sentence.cues:
        return True
    explains = "cause" in sentence.cues or "hint" in sentence.cues
    return explains and not _SECOND_PERSON.isdisjoint(sentence.words)
