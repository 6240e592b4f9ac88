"""What tools of any language have in common: headings, comparisons, time limits."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

# Some of these read like a summary, so this goes before those.
FAILURES_HEADING = Rule(
    "test",
    "failures failure failed failing error+s error+tests error+there error+message",
    r"^(?:\[ERROR\] +|\d+\) )?(?:Failures?|Errors|(?:Failed|Failing) (?i:tests|examples|scenarios)"
    r"|Tests in error|Testing failed|There (?:was 1|were \d+) (?:failure|error)s?"
    r"|The following tests (?i:failed)|Error Message):$",
    weight=LABELLED + 0.5,
    heading=True,
    in_prose=False,
)

RULES = (
    Rule("other", "caused", r"^Caused by:$", weight=LABELLED + 1, heading=True),
    Rule(
        "other",
        "following+error",
        r"^The following (?:\w+ )?errors? (?:\w+ )?(?:occurred|found)\b.*[:.]$",
        weight=LABELLED,
        heading=True,
    ),
    Rule(
        "other",
        "following+failed following+missing following+not following+unmet",
        r"^The following .{0,60}\b(?:failed|missing|not|unmet)\b.{0,160}:$",
        weight=SYMPTOM,
        below=True,
        in_prose=False,
    ),
    Rule(
        "test",
        "expected+but expected+to expected+got expected+actual got+want",
        r"^(?:[Ee]xpected:? .{1,300}?(?: but (?:\w+ )?(?:got|was|found|received|is)\b"
        r"|, (?:got|actual)| (?:not )?to (?:be|eq|equal|match|have|contain|include|throw)\b)"
        r"|got:? .*, want\b)",
        weight=SYMPTOM,
        in_prose=False,
    ),
    Rule(
        "timeout",
        "timed+out timeout+exceeded timeout+after",
        r"^(?:[^\s:]+ ){0,4}"
        r"(?i:timed out(?: after|\W*$)|timeout (?:of \S+ )?(?:exceeded|after \d))",
        weight=SYMPTOM,
        in_prose=False,
    ),
    Rule(
        "solver",
        "converge",
        r"^(?P<text>(?:\S+ ){0,3}(?i:did not converge|failed to converge))"
        r"(?:(?P<why> due to [A-Z_]+)|[!.]?$| (?:in|after) \d)",
        weight=SYMPTOM,
        signature="{text}{why}",
    ),
)
