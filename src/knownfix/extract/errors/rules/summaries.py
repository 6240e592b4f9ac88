"""Lines that only report that something else has failed."""
# ruff: noqa: E501  (examples are as long as their tools print them)

from collections.abc import Sequence

from knownfix.extract.errors.rules.rule import SUMMARY, Example, Rule


def _summary(
    kind: str,
    cues: str,
    pattern: str,
    signature: str = "{head}{rest}",
    *,
    examples: Sequence[Example],
) -> Rule:
    return Rule(kind, cues, pattern, strength=SUMMARY, signature=signature, examples=examples)


# Where a CI system says that a step has failed. The ranking looks for the reason above it.
STEP_END = _summary(
    "ci",
    "exited code+exit failed+job",
    r"Process completed with exit code (?P<code>\d+)|Job failed: .{0,100}(?:code|status) \d+"
    r"|^(?!ERROR).*\" (?:failed and )?exited with [1-9]\d*(?: during .*)?\.$"
    r"|script returned exit code \d|^Exited with code|^Command exited with code"
    r"|(?:Bash|Cmd\.exe) exited with code",
    examples=[
        ("##[error]Process completed with exit code 1.", "Process completed with exit code 1")
    ],
)

# Where a CI system stops a step. That is also the reason, unless the step had gone wrong before.
CUT_SHORT = Rule(
    "timeout",
    "received+output exceeded+job exceeded+log long+output longer+execution timed+action"
    " timed+build",
    r"^No output has been received in the last|^Too long with no output"
    r"|\b(?:job|log length) .{0,80}?exceeded the (?:maximum|limit)|execution took longer than"
    r"|The action .{0,200}has timed out|^Build timed out",
    examples=[
        (
            "No output has been received in the last 10m0s.",
            "No output has been received in the last <n>",
        ),
        (
            "The job exceeded the maximum time limit for jobs, and has been terminated.",
            "job exceeded the maximum time limit for jobs",
        ),
        (
            "ERROR: Job failed: execution took longer than 1h0m0s seconds",
            "execution took longer than <n> seconds",
        ),
        (
            "##[error]The action 'Run tests' has timed out after 5 minutes.",
            "The action 'Run tests' has timed out after <n>",
        ),
    ],
)

FAILED_FOR_WARNINGS = _summary(
    "compiler",
    "error+failing warnings+failed warnings+aborted warnings+treating warnings+found",
    r"(?i)^\W*(?:\w+:? ){0,3}(?:fail|abort)\w* (?:due to|because of) (?:warnings|-Werror)"
    r"|warnings?,? (?:found and -Werror|treating as errors)",
    examples=[("Failing due to -Werror.", "Failing due to -Werror")],
)

RULES = (
    CUT_SHORT,
    FAILED_FOR_WARNINGS,
    STEP_END,
    _summary(
        "make",
        "STARS",
        r"make(?:\.exe)?(?:\[\d+\])?: \*\*\* ?(?:\[(?:\S+:\d+: )?(?P<target>.*)\] )?[^\s\d]+ "
        r"(?P<code>\d+)\b",
        "make: *** [{target}] Error {code}",
        examples=[("make[1]: *** [Makefile:4: shop] Error 1", "make: *** [shop] Error 1")],
    ),
    _summary(
        "make", "recipe", r"recipe for target .* failed", examples=["recipe for target 'a' failed"]
    ),
    _summary(
        "ninja",
        "ninja failed",
        r"^ninja: build stopped|^FAILED: (?:\[code=\d+\] )?\S+[/.]\S+",
        examples=[
            ("ninja: build stopped: subcommand failed.", "ninja: build stopped: subcommand failed")
        ],
    ),
    _summary(
        "cmake",
        "incomplete",
        r"Configuring incomplete, errors occurred",
        examples=[
            (
                "-- Configuring incomplete, errors occurred!",
                "Configuring incomplete, errors occurred!",
            )
        ],
    ),
    _summary(
        "linker",
        "ld linker",
        r"(?:error: )?(?:ld returned \d+ exit status|linker command failed)|ld: symbol\(s\) not found",
        examples=[("collect2: error: ld returned 1 exit status", "ld returned 1 exit status")],
    ),
    _summary(
        "msvc",
        "lnk msb",
        r"error (?:LNK1120|MSB(?:3073|6006|8066))",
        examples=[
            (
                "shop.exe : fatal error LNK1120: 1 unresolved externals",
                "error LNK1120: <n> unresolved externals",
            )
        ],
    ),
    _summary(
        "nix",
        "derivation builder drv",
        r"(?:error: )?(?:\b\d+ dependencies of derivation|builder for '|[Cc]annot build (?:derivation|'))",
        examples=[
            (
                "error: 1 dependencies of derivation '/nix/store/shop.drv' failed to build",
                "1 dependencies of derivation 'shop.drv' failed to build",
            )
        ],
    ),
    _summary(
        "cargo",
        "aborting error+could error+failed error+linking successfully+didn",
        r"error: (?:aborting due to|[Cc]ould not (?:compile|document) |build failed$|linking with "
        r"|test failed, to rerun|failed to run custom build command)"
        r"|(?:error: |^)[Pp]rocess didn't exit successfully",
        examples=[
            (
                'error: could not compile `shop` (bin "shop") due to 1 previous error',
                "could not compile 'shop' (bin 'shop') due to <n> previous error",
            )
        ],
    ),
    _summary(
        "rust",
        "unexpected unexpectedly",
        r"error: (?:internal compiler error: unexpected (?:panic|failure)|the compiler unexpectedly)",
        examples=[
            (
                "error: internal compiler error: unexpected panic",
                "internal compiler error: unexpected panic",
            )
        ],
    ),
    _summary(
        "pip",
        "error+subprocess error+failed error+failure errored error+wheels error+matching"
        " error+cython",
        r"error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install-failure"
        r"|[Cc]ommand '.*' failed with exit)"
        r"|ERROR: (?:Command errored out|Failed (?:building|to build)"
        r"|Could not build wheels|No matching distribution)|^Error compiling Cython file",
        examples=[("  error: subprocess-exited-with-error", "error: subprocess-exited-with-error")],
    ),
    _summary(
        "pip",
        "successfully",
        r"^. .* did not run successfully",
        examples=[
            (
                "  × Building wheel for shop (pyproject.toml) did not run successfully.",
                "× Building wheel for shop (pyproject.toml) did not run successfully",
            )
        ],
    ),
    _summary(
        "npm",
        "npm+err npm+error",
        r"^npm (?:ERR!|error) (?:code |errno |Exit status|Failed at|Test failed|command failed"
        r"|\S+@\S+ \S+: `)",
        examples=["npm ERR! code ELIFECYCLE"],
    ),
    _summary(
        "apt",
        "dpkg",
        r"^E: Sub-process \S+ returned an error code",
        examples=[
            (
                "E: Sub-process /usr/bin/dpkg returned an error code (1)",
                "Sub-process dpkg returned an error code (1)",
            )
        ],
    ),
    _summary(
        "exit",
        "zero+had solve+failed",
        r"^\w[^:]{0,120} had non-zero exit status|failed to solve: process \"",
        examples=["installation of package 'shelf' had non-zero exit status"],
    ),
    _summary(
        "git",
        "push",
        r"^error: failed to push some refs",
        examples=[
            (
                "error: failed to push some refs to 'example.org:shop.git'",
                "failed to push some refs to 'example.org:shop.git'",
            )
        ],
    ),
    _summary(
        "jvm",
        "failed failure",
        r"^(?:BUILD FAIL(?:ED|URE)|FAILURE: Build (?:failed|completed with)|Finished: FAILURE)",
        examples=[("BUILD FAILED in 3s", "BUILD FAILED in <n>")],
    ),
    _summary(
        "python",
        "exception+group",
        r"\b\w*ExceptionGroup: .*\(\d+ sub-exceptions?\)",
        examples=[
            (
                "  | ExceptionGroup: two shelves fell (2 sub-exceptions)",
                "ExceptionGroup: two shelves fell (<n> sub-exceptions)",
            )
        ],
    ),
    _summary(
        "exit",
        "exited",
        r"^(?:(?i:error)\W+|Done\. Your )?\S+ exited with (?P<code>[1-9]\d*)\.?$",
        examples=[('ERROR: "lint" exited with 1.', "'lint' exited with 1")],
    ),
    _summary(
        "test",
        "failed unsuccessful failures failure",
        r"^\W*+(?:\w++\W++){0,3}(?i:tests?|checks?|build|compilation|job|task|step|command"
        r"|tests? suites?) "
        r"(?i:failed|failures?|unsuccessful)\W*$|TestsFailedException|Failed: Total \d"
        r"|^(?=.*(?i:\b[1-9]\d* failed|failed:? [1-9]))"
        r"(?=.*(?i:passed|success|\bok\b|total|skipped))",
        examples=[
            ("Tests: 1 failed, 4 passed, 5 total", "Tests: <n> failed, <n> passed, <n> total")
        ],
    ),
    _summary("r", "halted", r"^Execution halted", examples=["Execution halted"]),
    _summary(
        "test",
        "fail",
        r"^FAIL(?:\s+\S+\s+(?:[\d.]+s|\[\w+ failed\]))?$",
        examples=[("FAIL\texample.org/shop\t0.012s", "FAIL example.org/shop <n>")],
    ),
    _summary(
        "test",
        "failed failing failure failures",
        r"^FAILED \((?:failures|errors)=|^test result: FAILED"
        r"|^(?:Tests?(?: Suites)?: +|=+ )?[1-9]\d* fail(?:ed|ing)\b"
        r"|^Tests run: .*(?:Failures|Errors): [1-9]"
        r"|^\d+ (?:examples|tests), [1-9]\d* failure",
        examples=[("FAILED (failures=1)", "FAILED (failures=<n>)")],
    ),
    _summary(
        "compiler",
        "generated",
        r"^(?:\d+ warnings? and )?[1-9]\d* errors? generated",
        examples=[("2 errors generated.", "<n> errors generated")],
    ),
    _summary(
        "python",
        "calledprocess",
        r"(?:subprocess\.)?CalledProcessError: ",
        examples=[
            (
                "subprocess.CalledProcessError: Command '['make']' returned non-zero exit status 2.",
                "subprocess.CalledProcessError: Command '['make']' returned non-zero exit status 2",
            )
        ],
    ),
    _summary(
        "exit",
        "exit exited returned return+was failed+with finished+with terminated+with",
        r"^(?:=*(?i:error)\W+)?(?:[\w./-]+:? |(?:The |Main )?\w+ ['\"`].*['\"`] "
        r"|(?:The|Main|Command|Process) \w+ ){0,1}"
        r"(?:(?:failed|finished|terminated) with |returned (?:an? )?(?:non-zero |error )"
        r"|exited(?: with|,) (?:non-zero )?|(?=exit )|return (?=code was))"
        r"(?:exit |error )?(?:code|status|value)(?: was)?[ :=(]+(?P<code>-?[1-9]\d*)",
        examples=[
            "exit status 2",
            (
                "==ERROR== The application returned an error code (11).",
                "==ERROR== The application returned an error code (11)",
            ),
        ],
    ),
    _summary(
        "compiler",
        "error+many compilation+aborted compilation+require error+LOCATION",
        r"(?:^|: )(?:too many errors(?:$| emitted)|BEGIN failed--compilation aborted"
        r"|Compilation failed in require|(?<=\d: )(?!fatal|syntax|parse)\w+ error$)",
        examples=[("cart.go:9: too many errors", "too many errors")],
    ),
    _summary(
        "lint",
        "problem problems offense offenses error+found",
        r"^✖ [1-9]\d* problems?\b|^\d+ files? inspected, [1-9]\d* offense"
        r"|^Found [1-9]\d* errors?\b",
        examples=[
            ("✖ 2 problems (2 errors, 0 warnings)", "✖ <n> problems (<n> errors, <n> warnings)")
        ],
    ),
    _summary(
        "test",
        "dubious subtests result+fail failures assertions+error invocation+error commands+failed",
        r"^Dubious, test returned|^Failed \d+/\d+ (?:sub)?tests|^Result: FAIL|^FAILURES!"
        r"|^(?:Tests: )?\d+(?: runs| tests)?, "
        r"(?:Assertions: \d+, [EF]|\d+ assertions, (?!0 \w+, 0))"
        r"|^ERROR: +(?:InvocationError|\S+ commands failed)",
        examples=[
            (
                "Dubious, test returned 1 (wstat 256, 0x100)",
                "Dubious, test returned 1 (wstat <n>, 0x100)",
            )
        ],
    ),
    _summary(
        "jvm",
        "task+failed",
        r"^Task :\S+ FAILED$",
        examples=[("> Task :shop:compileJava FAILED", "Task :shop:compileJava FAILED")],
    ),
    _summary(
        "composer",
        "installable",
        r"^Your requirements could not be resolved",
        examples=[
            (
                "Your requirements could not be resolved to an installable set of packages.",
                "Your requirements could not be resolved to an installable set of packages",
            )
        ],
    ),
    _summary(
        "tex",
        "emergency fatal+pdf",
        r"^! +(?:Emergency stop|==> Fatal error occurred)",
        examples=[("! Emergency stop.", "! Emergency stop")],
    ),
)
