"""What tools of any language have in common: headings, comparisons, time limits."""

from knownfix.extract.errors.rule import SYMPTOM, Rule

RULES = (
    Rule(
        "test",
        "expected+but expected+to expected+got expected+actual got+want",
        r"^(?:[Ee]xpected:? .{1,300}?(?: but (?:\w+ )?(?:got|was|found|received|is)\b"
        r"|, (?:got|actual)| (?:not )?to (?:be|eq|equal|match|have|contain|include|throw)\b)"
        r"|got:? .*, want\b)",
        strength=SYMPTOM,
        in_prose=False,
        examples=[("Expected 3 shelves but got 4", "Expected <n> shelves but got <n>")],
    ),
    Rule(
        "timeout",
        "timed+out timeout+exceeded timeout+after",
        r"^(?:[^\s:]+ ){0,4}"
        r"(?i:timed out(?: after|\W*$)|timeout (?:of \S+ )?(?:exceeded|after \d))",
        strength=SYMPTOM,
        in_prose=False,
        examples=[("Stocking shelves timed out after 30s", "Stocking shelves timed out after <n>")],
    ),
    Rule(
        "solver",
        "converge",
        r"^(?P<text>(?:\S+ ){0,3}(?i:did not converge|failed to converge))"
        r"(?:(?P<why> due to [A-Z_]+)|[!.]?$| (?:in|after) \d)",
        strength=SYMPTOM,
        signature="{text}{why}",
        examples=[
            (
                " Nonlinear solve did not converge due to DIVERGED_MAX_IT iterations 50",
                "Nonlinear solve did not converge due to DIVERGED_MAX_IT",
            ),
            ("Solve Did NOT Converge!", "Solve Did NOT Converge"),
        ],
    ),
)
