"""Linters, formatters, link checkers and builders of documentation."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule


def _finding(cues: str, pattern: str, weight: float = LABELLED) -> Rule:
    """A linter's finding, whose signature leaves out the place that the pattern matches."""
    return Rule("lint", cues, pattern, weight=weight, signature="{rest}")


_URL = r"https?://\S+"

RULES = (
    _finding("error ✖", r"^\d+:\d+(?:-\d+:\d+)?\s+(?:error|✖)\s+", LABELLED + 1),  # ESLint
    _finding("col+line", r"^\S+: line \d+, col \d+, (?!Warning)"),  # JSHint, CSSLint
    _finding("py+LOCATION", r"^\S+\.py:\d+:\d+: (?=(?P<code>[A-Z]{1,3}\d{3,4}):? )", SYMPTOM),
    _finding("rb+LOCATION", r"^\S+\.rb:\d+:\d+: [CWEF]: (?:\[Correctable\] )?"),  # RuboCop
    _finding("error", r"^\d+ \| ERROR +\| (?:\[.\] )?"),  # PHP_CodeSniffer
    _finding("sc", r"^\^(?:-*\^|--) (?=(?P<code>SC\d{4})\b)"),  # ShellCheck
    _finding("md", r"^\S+: ?\d+(?::\d+)?:? (?:error )?(?=(?P<code>MD\d{3})\b)"),  # markdownlint
    _finding("lua+LOCATION", r"^\S+\.lua:\d+:\d+: ", SYMPTOM),  # Luacheck
    _finding("hs+suggestion", r"^\S+\.hs:[\d:(),-]+ Suggestion: ", SYMPTOM),  # HLint
    _finding("↗ → ↘ ↑", r"^┃ \[[A-Z]\] \S ", SYMPTOM),  # Credo
    _finding("severity", r"^(?=.* at line \d+, column \d+\..*\(Severity: \d\))"),  # Perl::Critic
    _finding(
        "whitespace readability runtime+LOCATION include+LOCATION",
        r"^\S+:\d+:  (?=.* \[\w+/\w+\] \[\d\]$)",
    ),  # cpplint
    Rule(
        "format",
        "reformat diff+in formatted gofmt goimports style+issues sorted+incorrectly",
        r"^(?:would reformat|Would reformat:) \S|^Diff in \S+(?: at line \d+)?:$"
        r"|^\[warn\] Code style issues found|File is not (?:properly formatted|`\w+`-ed)"
        r"|^\S+ (?:is not|isn't) (?:properly |correctly )?formatted",
        weight=LABELLED + 1,
    ),
    Rule("lint", "failed", r"^[^.]{3,70}\.{3,}+Failed$", weight=LABELLED),  # pre-commit
    Rule(
        "links",
        "✖ broken+http broken+https link+failed linking+exist STATUS LOCATION+http LOCATION+https",
        rf"^(?:\W{{0,3}}(?:[45]\d\d|✖)\]? +{_URL}"
        rf"|\d+\. (?:\[L\d+\] (?:[345]\d\d)?|[45]\d\d) {_URL}"
        rf"|\(.{{1,80}}\) broken +{_URL}|\W{{0,3}}External link {_URL} failed"
        r"|\W{0,3}internally linking to \S+, which does not exist)",
        weight=LABELLED,
    ),
    Rule("docs", "treated", r"^Warning, treated as error:$", heading=True),  # Sphinx
    Rule(
        "tex",
        "latex+error package+error undefined+control missing+inserted font+loadable find+file"
        " ended+scanning extra+forgotten",
        r"(?:^!|\.(?:tex|sty|cls):\d+:) (?=(?:LaTeX|Package \S+|Class \S+) Error|Undefined control"
        r"|Missing .* inserted|Font .* not loadable|I can't find file|File ended while|Extra )",
        signature="! {rest}",
    ),
)
