"""Build tools and package managers."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

RULES = (
    Rule(
        "make",
        "stop",
        r"(?:make(?:\.exe)?(?:\[\d+\])?|\S:\d+): \*\*\* (?=.*Stop)",
        signature="make: *** {rest}",
    ),
    Rule("make", "rule", r"No rule to make target ", signature="make: *** {head}{rest}"),
    Rule(
        "cmake",
        "cmake",
        r"CMake Error(?: (?:at|in) .*?(?::\d+ \(\w+\))?)?:(?: |$)",
        signature="CMake Error: {rest}",
        below=True,
    ),
    Rule("configure", "configure", r"configure: error: "),
    Rule(
        "nix",
        "error",
        r"error: (?=attribute '|undefined variable '|infinite recursion|hash mismatch"
        r"|collision between)",
    ),
    Rule(
        "pip",
        "error",
        r"ERROR: Could not find a version that satisfies the requirement \S+",
        signature="{head}",
    ),
    Rule(
        "pip",
        "error",
        r"ERROR: (?=Cannot install|ResolutionImpossible|Could not install|Package ')"
        r"|error: externally-managed",
    ),
    Rule(
        "npm",
        "npm",
        r"^npm (?:ERR!|error) (?=(?P<code>E[A-Z]{4,}|[45]\d\d) \w|notarget No|[Mm]issing script"
        r"|enoent ENOENT|network request"
        r"|[Cc]ould not|Cannot|Unexpected|Invalid|Unsupported|request to)"
        r"(?!404 (?:You|Note|tarball|It was))",
        weight=LABELLED + 1,
        signature="npm error {rest}",
    ),
    Rule(
        "cargo",
        "error",
        r"^error: (?=failed to (?:select|parse manifest|load|get|download)|no matching package"
        r"|linker `)",
    ),
    Rule("apt", "e", r"^E: (?=[A-Z]\w+ )", weight=LABELLED + 1),
    Rule(
        "apt",
        "dpkg depends",
        r"^dpkg: error |(?<=\S : )Depends: .* but ",
        weight=LABELLED + 1,
        below=True,
    ),
    Rule(
        "docker",
        "daemon solve",
        r"Error response from daemon: |failed to solve: |Cannot connect to the Docker daemon"
        r"|permission denied while trying to connect to the Docker",
    ),
    Rule("git", "fatal", r"^fatal: ", weight=LABELLED + 1),
    Rule(
        "git",
        "rejected conflict",
        r"^! \[(?:remote )?rejected\] |^CONFLICT \([\w/]+\): ",
        weight=LABELLED + 1,
    ),
    Rule("jvm", "goal", r"Failed to execute goal ", weight=SYMPTOM),
    Rule("jvm", "wrong", r"^\* What went wrong:", weight=LABELLED, signature="{rest}", below=True),
    Rule("other", "caused", r"^Caused by:$", weight=LABELLED + 1, signature="{rest}", below=True),
    Rule("tex", "latex undefined", r"^! (?:LaTeX Error|Undefined control sequence)"),
)
