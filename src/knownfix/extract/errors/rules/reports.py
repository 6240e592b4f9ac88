"""What tools of any language have in common: headings, comparisons, time limits, shortages."""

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
        "other",
        "enough+not already+use limit+reached limit+reaching unable+was",
        r"^(?=(?:There (?:is|are) n|N)ot enough \w|[A-Z][^:]{0,120} (?:is|was) already in use\.?$"
        r"|.{0,80} (?:ha(?:ve|s) reached|after reaching) (?:\w+ ){1,4}limit\b"
        r"|(?:\S+ ){1,2}was unable to \w)",
        strength=SYMPTOM,
        in_prose=False,
        examples=[
            "There are not enough shelves",
            "The top shelf is already in use",
            "The shop has reached its shelf limit",
            "Shelver was unable to start",
        ],
    ),
    Rule(
        "other",
        "reason",
        r"^Reason: +(?=[A-Z]\w*(?:Killed|BackOff|Error|Exceeded|Failed)$)",
        strength=SYMPTOM,
        in_prose=False,
        examples=[("State:   Terminated\n  Reason:  OOMKilled", "Reason: OOMKilled")],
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
