"""Build tools, Docker and git."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

RULES = (
    Rule(
        "make",
        "stop",
        r"(?:make(?:\.exe)?(?:\[\d+\])?|\S:\d+): \*\*\* (?=.*Stop)",
        signature="make: *** {rest}",
    ),
    Rule("make", "rule+target", r"No rule to make target ", signature="make: *** {head}{rest}"),
    Rule(
        "cmake",
        "error+cmake",
        r"CMake Error(?: (?:at|in) .*?(?::\d+ \(\w+\))?)?:(?: |$)",
        signature="CMake Error: {rest}",
        below=True,
    ),
    Rule("configure", "error+configure", r"configure: error: "),
    Rule(
        "nix",
        "error+attribute error+variable infinite mismatch collision",
        r"error: (?=attribute '|undefined variable '|infinite recursion|hash mismatch"
        r"|collision between)",
    ),
    Rule(
        "docker",
        "daemon solve+failed",
        r"Error response from daemon: |failed to solve: |Cannot connect to the Docker daemon"
        r"|permission denied while trying to connect to the Docker",
    ),
    Rule("webpack", "error+in", r"^ERROR in \S+(?: [\d:-]+)?$", weight=LABELLED + 1, heading=True),
    Rule(
        "ansible", "fatal", r"^fatal: \[[^\]]+\]: (?:FAILED|UNREACHABLE)! => ", signature="{rest}"
    ),
    Rule("git", "fatal", r"^fatal: ", weight=LABELLED + 1),
    Rule(
        "git",
        "rejected conflict",
        r"^! \[(?:remote )?rejected\] |^CONFLICT \([\w/]+\): ",
        weight=LABELLED + 1,
    ),
    Rule("jvm", "goal+failed", r"Failed to execute goal ", weight=SYMPTOM),
    Rule("jvm", "wrong+went", r"^\* What went wrong:$", weight=LABELLED, heading=True),
    Rule("jvm", "execution+task", r"^Execution failed for task '[^']+'\.$", heading=True),
    Rule(
        "jvm",
        "artifact+could dependency+unresolved",
        r"^(?=Could not (?:find|transfer) artifact )|(?<=\] )(?=unresolved dependency: )",
        weight=LABELLED + 1,
    ),
)
