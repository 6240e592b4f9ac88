"""How a family of error messages is declared."""

from knownfix.extract.errors.pattern import Pattern

# How surely a line explains a failure.
DIAGNOSIS = 8.0  # a shape that only a real failure has, with its reason
LABELLED = 6.0  # it calls itself an error or a failed test
SYMPTOM = 5.0  # it has no label, but its words are those of a well-known failure
COMPLAINT = 3.0  # it sounds like a failure
SUMMARY = 0.0  # it only says that something failed


class Rule:
    """One shape of message line.

    `cues` are lower-case words, of which the line must have one before `pattern` is tried;
    "refused+connection" asks for both, and names the rarer first.
    `pattern` is searched in the stripped line and matches the head of the message; a group
    named `code` becomes the error's code. `signature` is a template over the pattern's named
    groups, `head` (the whole match) and `rest` (the message after it).

    `below` says that the message may go on, or only begin, on the next line. `heading` says
    that the line is no part of the message, which is the next line. `crash` says that the
    message means nothing without its backtrace. `detail` finds, in the lines below, what tells
    a commonplace message from others like it. `in_prose` is false for a shape that people write
    themselves.
    """

    def __init__(
        self,
        kind: str,
        cues: str,
        pattern: str,
        *,
        weight: float = DIAGNOSIS,
        signature: str = "{head}{rest}",
        below: bool = False,
        heading: bool = False,
        crash: bool = False,
        detail: str = "",
        in_prose: bool = True,
    ) -> None:
        self.kind = kind
        self.cues = [cue.split("+") for cue in cues.split()]
        self.pattern = Pattern(pattern)
        self.weight = weight
        self.signature = signature
        self.below = below
        self.heading = heading
        self.crash = crash
        self.detail = Pattern(detail) if detail else None
        self.is_summary = weight == SUMMARY
        self.is_guess = SUMMARY < weight < SYMPTOM
        self.in_prose = in_prose and not self.is_guess
