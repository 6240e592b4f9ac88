"""Linters, formatters, link checkers and builders of documentation."""

from collections.abc import Sequence

from knownfix.extract.errors.rule import DIAGNOSIS, LABELLED, SYMPTOM, Example, Rule, Strength


def _finding(
    cues: str, pattern: str, strength: Strength = LABELLED, *, examples: Sequence[Example]
) -> Rule:
    """A linter's finding, whose signature leaves out the place that the pattern matches."""
    return Rule("lint", cues, pattern, strength=strength, signature="{rest}", examples=examples)


_URL = r"https?://\S+"

RULES = (
    _finding(
        "error ✖",
        r"^\d+:\d+(?:-\d+:\d+)?\s+(?:error|✖)\s+",
        DIAGNOSIS,
        examples=[
            ("  3:7  error  'x' is never used  no-unused-vars", "'x' is never used no-unused-vars")
        ],
    ),  # ESLint
    _finding(
        "col+line",
        r"^\S+: line \d+, col \d+, (?!Warning)",
        examples=[("cart.js: line 3, col 9, Missing semicolon.", "Missing semicolon")],
    ),  # JSHint, CSSLint
    _finding(
        "py+LOCATION",
        r"^\S+\.py:\d+:\d+: (?=(?P<code>[A-Z]{1,3}\d{3,4}):? )",
        SYMPTOM,
        examples=[("cart.py:1:1: F401 'os' imported but unused", "F401 'os' imported but unused")],
    ),
    _finding(
        "rb+LOCATION",
        r"^\S+\.rb:\d+:\d+: [CWEF]: (?:\[Correctable\] )?",
        examples=[
            ("cart.rb:3:5: C: Style/Semicolon: Do not use it.", "Style/Semicolon: Do not use it")
        ],
    ),  # RuboCop
    _finding(
        "sc",
        r"^\^(?:-*\^|--) (?=(?P<code>SC\d{4})\b)",
        examples=[("     ^-- SC2086: Double quote it.", "SC2086: Double quote it")],
    ),  # ShellCheck
    _finding(
        "md",
        r"^\S+: ?\d+(?::\d+)?:? (?:error )?(?=(?P<code>MD\d{3})\b)",
        examples=[
            ("README.md:3:81 MD013/line-length Line length", "MD013/line-length Line length")
        ],
    ),  # markdownlint
    Rule(
        "format",
        "reformat diff+in formatted gofmt goimports style+issues sorted+incorrectly",
        r"^(?:would reformat|Would reformat:) \S|^Diff in \S+(?: at line \d+)?:$"
        r"|^Code style issues found|File is not (?:properly formatted|`\w+`-ed)"
        r"|^\S+ (?:is not|isn't) (?:properly |correctly )?formatted",
        examples=[("would reformat src/cart.py", "would reformat cart.py")],
    ),
    Rule(
        "lint",
        "failed",
        r"^[^.]{3,70}\.{3,}+Failed$",
        strength=LABELLED,
        examples=["trim whitespace.........Failed"],
    ),  # pre-commit
    Rule(
        "links",
        "✖ broken+http broken+https link+failed linking+exist STATUS LOCATION+http LOCATION+https",
        rf"^(?:\W{{0,3}}(?:[45]\d\d|✖)\]? +{_URL}"
        rf"|\d+\. (?:\[L\d+\] (?:[345]\d\d)?|[45]\d\d) {_URL}"
        rf"|\(.{{1,80}}\) broken +{_URL}|\W{{0,3}}External link {_URL} failed"
        r"|\W{0,3}internally linking to \S+, which does not exist)",
        strength=LABELLED,
        examples=["[✖] https://example.org/shelf", "[404] https://example.org/shelf"],
    ),
    Rule(
        "docs",
        "treated",
        r"^Warning, treated as error:$",
        heading=True,
        examples=[
            (
                "Warning, treated as error:\nthe title underline is too short",
                "the title underline is too short",
            )
        ],
    ),  # Sphinx
    Rule(
        "tex",
        "latex+error package+error undefined+control missing+inserted font+loadable find+file"
        " ended+scanning extra+forgotten",
        r"(?:^!|\.(?:tex|sty|cls):\d+:) (?=(?:LaTeX|Package \S+|Class \S+) Error|Undefined control"
        r"|Missing .* inserted|Font .* not loadable|I can't find file|File ended while|Extra )",
        signature="! {rest}",
        detail=r"(?m)^l\.\d+ .*(\\[A-Za-z@]+)",
        examples=[
            (
                "! LaTeX Error: File `shelf.sty' not found.",
                "! LaTeX Error: File 'shelf.sty' not found",
            )
        ],
    ),
)
