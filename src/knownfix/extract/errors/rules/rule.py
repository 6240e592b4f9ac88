"""The `Rule` class, which declares one format of error message."""

from collections.abc import Callable, Sequence
from typing import Final, Literal

from knownfix.extract.errors.pattern import Pattern

# What a line's shape says of it. What that is worth is for the model to say.
Strength = Literal["diagnosis", "labelled", "symptom", "complaint", "hint", "summary"]
DIAGNOSIS: Final = "diagnosis"  # only a real failure has this shape, and it gives the reason
LABELLED: Final = "labelled"  # it calls itself an error or a failed test
SYMPTOM: Final = "symptom"  # it has no label, but its words are those of a well-known failure
COMPLAINT: Final = "complaint"  # it sounds like a failure
HINT: Final = "hint"  # it might be one, and stands where a reason is to be expected
SUMMARY: Final = "summary"  # it only says that something failed

# An output and the signature of its first error; or an output that is its own signature.
Example = tuple[str, str] | str


class Rule:
    """One shape of message line.

    `cues` are lower-case words, of which the line must have one before `pattern` is tried;
    "refused+connection" asks for both, and names the rarer first.
    `pattern` is searched in the stripped line and matches the head of the message; a group
    named `code` becomes the error's code. `signature` is a template over the pattern's named
    groups, `head` (the whole match) and `rest` (the message after it).
    `examples` are outputs whose first error is this rule's. They are its tests.

    `below` says that the message may only begin on the next line. `heading` says that the line
    is no part of the message, which is the next line. `crash` says that the message means
    nothing without its backtrace. `detail` finds, in the lines below, what tells a commonplace
    message from others like it. `in_prose` is false for a shape that people write themselves.
    `only_if` is a further test of the line, for what a pattern would be slow to check.
    """

    def __init__(
        self,
        kind: str,
        cues: str,
        pattern: str,
        *,
        examples: Sequence[Example] = (),
        strength: Strength = DIAGNOSIS,
        signature: str = "{head}{rest}",
        below: bool = False,
        heading: bool = False,
        crash: bool = False,
        detail: str = "",
        in_prose: bool = True,
        only_if: Callable[[str], bool] = bool,
    ) -> None:
        self.kind = kind
        self.cues = [cue.split("+") for cue in cues.split()]
        self.pattern = Pattern(pattern)
        self.examples = examples
        self.strength = strength
        self.signature = signature
        self.only_if = only_if
        self.below = below
        self.heading = heading
        self.crash = crash
        self.detail = Pattern(detail) if detail else None
        self.is_sure = strength in (DIAGNOSIS, LABELLED)
        self.is_guess = strength in (COMPLAINT, HINT)
        self.is_summary = strength == SUMMARY
        self.in_prose = in_prose and not self.is_guess
