"""Build tools, package managers, Docker and git."""
# ruff: noqa: E501  (examples are as long as their tools print them)

from knownfix.extract.errors.rules.rule import SYMPTOM, Rule

RULES = (
    Rule(
        "make",
        "stop rule+target",
        r"(?:make(?:\.exe)?(?:\[\d+\])?|\S:\d+): \*\*\* (?=.*Stop)|(?=No rule to make target )",
        signature="make: *** {rest}",
        examples=[("Makefile:4: *** missing separator.  Stop.", "make: *** missing separator")],
    ),
    Rule(
        "cmake",
        "error+cmake",
        r"CMake Error(?: (?:at|in) .*?(?::\d+ \(\w+\))?)?:(?: |$)",
        signature="CMake Error: {rest}",
        below=True,
        examples=[
            (
                "CMake Error at CMakeLists.txt:4 (add_executable):\n  No SOURCES given to target: shop",
                "No SOURCES given to target: shop",
            )
        ],
    ),
    Rule(
        "docker",
        "daemon solve+failed",
        r"Error response from daemon: |failed to solve: |Cannot connect to the Docker daemon"
        r"|permission denied while trying to connect to the Docker",
        examples=[
            (
                "docker: Error response from daemon: pull access denied for shop.",
                "Error response from daemon: pull access denied for shop",
            )
        ],
    ),
    Rule(
        "ansible",
        "fatal",
        r"^fatal: \[[^\]]+\]: (?:FAILED|UNREACHABLE)! => ",
        signature="{rest}",
        examples=[('fatal: [web]: FAILED! => {"msg": "no shelf"}', "{'msg': 'no shelf'}")],
    ),
    Rule(
        "git",
        "fatal",
        r"^fatal: ",
        examples=[
            (
                "fatal: refusing to merge unrelated histories",
                "refusing to merge unrelated histories",
            )
        ],
    ),
    Rule(
        "git",
        "rejected conflict",
        r"^! \[(?:remote )?rejected\] |^CONFLICT \([\w/]+\): ",
        examples=[
            (
                " ! [rejected]        main -> main (fetch first)",
                "! [rejected] main -> main (fetch first)",
            )
        ],
    ),
    Rule(
        "jvm",
        "goal+failed",
        r"Failed to execute goal ",
        strength=SYMPTOM,
        examples=[
            (
                "[ERROR] Failed to execute goal on project shop: no POM",
                "Failed to execute goal on project shop: no POM",
            )
        ],
    ),
    Rule(
        "jvm",
        "execution+task",
        r"^Execution failed for task '[^']+'\.$",
        heading=True,
        examples=[
            (
                "Execution failed for task ':sign'.\n> Keystore was tampered with",
                "Keystore was tampered with",
            )
        ],
    ),
)


PACKAGE_RULES = (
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
