"""Lines that only report that something else has failed."""

from knownfix.extract.errors.rule import SUMMARY, Rule


def _summary(kind: str, cues: str, pattern: str, signature: str = "{head}{rest}") -> Rule:
    return Rule(kind, cues, pattern, weight=SUMMARY, signature=signature)


# Where a CI system says that a step has failed. The ranking looks for the reason above it.
STEP_END = _summary(
    "ci",
    "exited code+exit failed+job",
    r"Process completed with exit code (?P<code>\d+)|Job failed: .{0,100}(?:code|status) \d+"
    r"|^(?!ERROR).*\" (?:failed and )?exited with [1-9]\d*(?: during .*)?\.$"
    r"|script returned exit code \d|^Exited with code|^Command exited with code"
    r"|(?:Bash|Cmd\.exe) exited with code",
)

# Where a CI system stops a step. That is also the reason, unless the step had gone wrong before.
CUT_SHORT = Rule(
    "timeout",
    "received+output exceeded+job exceeded+log long+output longer+execution timed+action"
    " timed+build",
    r"^No output has been received in the last|^Too long with no output"
    r"|\b(?:job|log length) .{0,80}?exceeded the (?:maximum|limit)|execution took longer than"
    r"|The action .{0,200}has timed out|^Build timed out",
)

RULES = (
    CUT_SHORT,
    STEP_END,
    _summary("ci", "exited", r"^Done\. Your build exited with [1-9]"),
    _summary(
        "make",
        "error+make error+gmake error+gnumake",
        r"make(?:\.exe)?(?:\[\d+\])?: \*\*\* ?(?:\[(?:\S+:\d+: )?(?P<target>.*)\] )?Error "
        r"(?P<code>\d+)",
        "make: *** [{target}] Error {code}",
    ),
    _summary("make", "recipe", r"recipe for target .* failed"),
    _summary(
        "ninja", "ninja failed", r"^ninja: build stopped|^FAILED: (?:\[code=\d+\] )?\S+[/.]\S+"
    ),
    _summary("cmake", "incomplete", r"Configuring incomplete, errors occurred"),
    _summary(
        "linker", "ld linker", r"(?:error: )?(?:ld returned \d+ exit status|linker command failed)"
    ),
    _summary("linker", "ld", r"ld: symbol\(s\) not found"),
    _summary("msvc", "lnk msb", r"error (?:LNK1120|MSB(?:3073|6006|8066))"),
    _summary(
        "nix",
        "derivation builder",
        r"(?:error: )?(?:\b\d+ dependencies of derivation|builder for '|cannot build derivation)",
    ),
    _summary(
        "cargo",
        "aborting error+could error+failed error+linking successfully+didn",
        r"error: (?:aborting due to|[Cc]ould not (?:compile|document) |build failed$|linking with "
        r"|test failed, to rerun|failed to run custom build command)"
        r"|(?:error: |^)[Pp]rocess didn't exit successfully",
    ),
    _summary("rust", "unexpected", r"error: internal compiler error: unexpected (?:panic|failure)"),
    _summary("cargo", "compile+could", r"^Could not compile `[\w-]+`"),
    _summary("rust", "unexpectedly", r"error: the compiler unexpectedly panicked"),
    _summary(
        "pip",
        "error+subprocess error+failed error+failure errored error+wheels error+matching"
        " error+cython",
        r"error: (?:subprocess-exited-with-error|metadata-generation-failed|legacy-install-failure"
        r"|[Cc]ommand '.*' failed with exit)"
        r"|ERROR: (?:Command errored out|Failed (?:building|to build)"
        r"|Could not build wheels|No matching distribution)|^Error compiling Cython file",
    ),
    _summary("pip", "successfully", r"^. .* did not run successfully"),
    _summary(
        "npm",
        "npm+err npm+error",
        r"^npm (?:ERR!|error) (?:code |errno |Exit status|Failed at|Test failed|command failed"
        r"|\S+@\S+ \S+: `)",
    ),
    _summary("apt", "dpkg", r"^E: Sub-process \S+ returned an error code"),
    _summary("docker", "solve", r"failed to solve: .*did not complete successfully"),
    _summary("git", "push", r"^error: failed to push some refs"),
    _summary(
        "systemd",
        "failed+job failed+result",
        r"Job for \S+ failed because|(?<!\S)\S+: Failed with result '",
    ),
    _summary(
        "jvm", "failed failure", r"^(?:\[\w+\] )?(?:BUILD FAIL(?:ED|URE)|FAILURE: Build failed)"
    ),
    _summary("python", "exception+group", r"\b\w*ExceptionGroup: .*\(\d+ sub-exceptions?\)"),
    _summary("exit", "exited", r"^(?:(?i:error)\W+)?\S+ exited with (?P<code>[1-9]\d*)\.?$"),
    _summary(
        "test",
        "failed unsuccessful failures failure",
        r"^\W*+(?:\w++\W++){0,3}(?i:tests?|checks?|build|compilation|job|task|step|command"
        r"|tests? suites?) "
        r"(?i:failed|failures?|unsuccessful)\W*$|TestsFailedException|Failed: Total \d"
        r"|^(?=.*(?i:\b[1-9]\d* failed|failed:? [1-9]))"
        r"(?=.*(?i:passed|success|\bok\b|total|skipped))",
    ),
    _summary("r", "error+checking", r"checking .{1,100} \.\.\. ?(?:\[\S+\] )?ERROR$"),
    _summary("r", "halted", r"^Execution halted"),
    _summary(
        "r", "error+failed", r"^ERROR: (?:compilation|lazy loading|configuration|loading) failed"
    ),
    _summary("test", "fail", r"^FAIL(?:\s+\S+\s+(?:[\d.]+s|\[\w+ failed\]))?$"),
    _summary(
        "test",
        "failed failing failure failures",
        r"^FAILED \((?:failures|errors)=|^test result: FAILED"
        r"|^(?:Tests?(?: Suites)?: +|=+ )?[1-9]\d* fail(?:ed|ing)\b"
        r"|^(?:\[\w+\] )?Tests run: .*(?:Failures|Errors): [1-9]"
        r"|^\d+ (?:examples|tests), [1-9]\d* failure",
    ),
    _summary("compiler", "generated", r"^(?:\d+ warnings? and )?[1-9]\d* errors? generated"),
    _summary("python", "calledprocess", r"(?:subprocess\.)?CalledProcessError: "),
    _summary(
        "exit",
        "exit exited returned failed+with finished+with terminated+with",
        r"^(?:=*(?i:error)\W+)?(?:[\w./-]+:? |(?:The |Main )?\w+ ['\"`].*['\"`] "
        r"|(?:The|Main|Command|Process) \w+ ){0,1}"
        r"(?:(?:failed|finished|terminated) with |returned (?:an? )?(?:non-zero |error )"
        r"|exited(?: with|,) (?:non-zero )?|(?=exit ))"
        r"(?:exit |error )?(?:code|status|value)[ :=(]+(?P<code>-?[1-9]\d*)",
    ),
    _summary(
        "exit",
        "failed+root failed+main abnormally exitfailure errored+after aborted+warnings",
        r"\b(?:root|main) task failed|exit(?:ed)? abnormally|exited with code: ExitFailure"
        r"|^'[^']+' errored after|^Aborted due to warnings",
    ),
    _summary(
        "compiler",
        "error+many compilation+aborted compilation+require",
        r"(?:^|: )(?:too many errors(?:$| emitted)|BEGIN failed--compilation aborted"
        r"|Compilation failed in require)",
    ),
    _summary(
        "lint",
        "problem problems offense offenses error+found",
        r"^✖ [1-9]\d* problems?\b|^\d+ files? inspected, [1-9]\d* offense"
        r"|^(?:\[ERROR\] )?Found [1-9]\d* errors?\b",
    ),
    _summary(
        "test",
        "dubious subtests result+fail failures assertions+error invocation+error commands+failed",
        r"^Dubious, test returned|^Failed \d+/\d+ (?:sub)?tests|^Result: FAIL|^FAILURES!"
        r"|^(?:Tests: )?\d+(?: runs| tests)?, "
        r"(?:Assertions: \d+, [EF]|\d+ assertions, (?!0 \w+, 0))"
        r"|^ERROR: +(?:InvocationError|\S+ commands failed)",
    ),
    _summary("cargo", "waiting+jobs", r"[Bb]uild failed, waiting for other jobs"),
    _summary("jvm", "task+failed", r"^Task :\S+ FAILED$"),
    _summary("bundler", "bundler+continue", r"^An error occurred while installing .* Bundler"),
    _summary("composer", "installable", r"^Your requirements could not be resolved"),
    _summary("tex", "emergency fatal+pdf", r"^! +(?:Emergency stop|==> Fatal error occurred)"),
)
