"""Package managers."""
# ruff: noqa: E501  (examples are as long as their tools print them)

from knownfix.extract.errors.rule import Rule

RULES = (
    Rule(
        "pip",
        "satisfies",
        r"ERROR: Could not find a version that satisfies the requirement \S+",
        signature="{head}",
        examples=[
            (
                "ERROR: Could not find a version that satisfies the requirement shelf==9 (from versions: 1.0)",
                "Could not find a version that satisfies the requirement shelf==9",
            )
        ],
    ),
    Rule(
        "npm",
        "npm+err npm+error",
        r"^npm (?:ERR!|error) (?=(?P<code>E[A-Z]{4,}|[45]\d\d) \w|notarget No|[Mm]issing script"
        r"|enoent ENOENT|network request"
        r"|[Cc]ould not|Cannot|Unexpected|Invalid|Unsupported|request to"
        r"|\w+ check failed|cb\(\) never|`npm ci`|peer dep missing)"
        r"(?!404 (?:You|Note|tarball|It was))",
        signature="npm error {rest}",
        detail=r"npm \S+ (peer \S+)",
        examples=[
            (
                "npm ERR! code ERESOLVE\nnpm ERR! ERESOLVE unable to resolve dependency tree",
                "npm error ERESOLVE unable to resolve dependency tree",
            )
        ],
    ),
    Rule(
        "apt",
        "e",
        r"^E: (?=[A-Z]\w+ )",
        examples=[("E: Unable to locate package shelf", "Unable to locate package shelf")],
    ),
    Rule(
        "apt",
        "dpkg depends",
        r"^dpkg: error |(?<=\S : )Depends: .* but ",
        below=True,
        examples=[
            (
                " shop : Depends: libcart1 but it is not installable",
                "Depends: libcart1 but it is not installable",
            )
        ],
    ),
    Rule(
        "npm",
        "error+engine error+occurred error+couldn lockfile pnpm+err",
        r"^error (?:\S+@\S+ (?=The engine)|An unexpected error occurred: |(?=Couldn't|Your lock))"
        r"|^(?=(?P<code>ERR_PNPM_\w+))",
        signature="{rest}",
        examples=[
            (
                'error shelf@2.0.0: The engine "node" is incompatible',
                "The engine 'node' is incompatible",
            )
        ],
    ),
)
