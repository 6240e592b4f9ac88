"""Assertions, signals, sanitizers and crashes of runtimes and compilers."""

from knownfix.extract.errors.rule import COMPLAINT, LABELLED, SYMPTOM, Rule

RULES = (
    Rule(
        "rust",
        "panicked failed+task failed+thread",
        r"(?:thread|task) (?:'[^']*' |<\w+> )?(?:\(\d+\) )?(?:panicked|failed) at"
        r"(?: [^'\s]\S*:\d+:| |$)",
        signature="panicked: {rest}",
        below=True,
        crash=True,
    ),
    Rule(
        "rust",
        "overflowed",
        r"(?:thread|task) '[^']*' (?:\(\d+\) )?has overflowed its stack",
        signature="thread has overflowed its stack",
        crash=True,
    ),
    Rule(
        "compiler",
        "internal+compiler",
        r"internal compiler error: (?:\S+\.rs:[\d:]+ )?",
        signature="internal compiler error: {rest}",
        below=True,
        crash=True,
    ),
    Rule("python", "fatal", r"(?:Fatal Python error|Windows fatal exception): ", crash=True),
    Rule("go", "panic fatal throw", r"^(?:panic|fatal error|throw): (?!\S+\.h\w*: )", crash=True),
    Rule("go", "race", r"^WARNING: DATA RACE", signature="DATA RACE", crash=True),
    Rule(
        "assertion",
        "assertion",
        r"Assertion [`'\"]?(?P<test>(?:(?!Assertion ).)+?)[`'\"]? failed\b",
        signature="Assertion '{test}' failed",
    ),
    Rule(
        "assertion",
        "assertion",
        r"Assertion failed: (?P<test>(?:(?!Assertion ).)+?), (?:function|file) ",
        signature="Assertion '{test}' failed",
    ),
    Rule("assertion", "failed+check assert", r"\b(?:Check failed|ASSERT(?: failure in [^ ]+)?): "),
    Rule(
        "sanitizer",
        "addresssanitizer leaksanitizer threadsanitizer memorysanitizer",
        r"(?:ERROR|WARNING): (?P<tool>\w+Sanitizer): (?P<code>[\w -]+?)(?= on | \(|:|$)",
        signature="{tool}: {code}",
        crash=True,
    ),
    Rule(
        "sanitizer",
        "invalid+size uninitialised",
        r"^==\d+== (?=Invalid (?:read|write) of size|Conditional jump or move depends)",
        weight=LABELLED,
        signature="{rest}",
        crash=True,
    ),  # Valgrind
    Rule(
        "c++",
        "terminate",
        r"terminate called (?:after throwing an instance of|without)",
        detail=r"what\(\): .+",
        crash=True,
    ),
    Rule("c++", "terminating", r"terminating (?:with|due to) uncaught exception", crash=True),
    Rule("compiler", "error+llvm", r"LLVM ERROR: "),
    Rule(
        "signal",
        "free corrupted smashing malloc realloc munmap",
        r"(?:free|malloc|realloc|munmap_chunk)\(\): \w|double free or corruption"
        r"|corrupted (?:double-linked|size vs)"
        r"|stack smashing detected",
        crash=True,
    ),
    Rule(
        "signal",
        "sigsegv sigbus sigabrt sigill sigfpe sigtrap",
        r"(?:^|^#  |(?:received|with|by) signal:? |\(signal: \d+, |^Exception Type: +\w+ \()"
        r"(?P<code>SIG(?:SEGV|BUS|ABRT|ILL|FPE|TRAP))(?=[:,)]| \(|$)",
        weight=LABELLED,
        signature="{code}",
        crash=True,
    ),
    Rule(
        "signal",
        "segmentation bus illegal aborted abort floating+exception killed",
        r"(?:^|: |\d +|\] |\*\*\* )(?P<name>Segmentation fault|Bus error|Illegal instruction"
        r"|Abort(?:ed| trap)"
        r"|Floating point exception|Killed)(?=\W*$|:? \(?\d| +\(core dumped\)|  | \S*/)",
        weight=SYMPTOM,
        signature="{name}",
        crash=True,
    ),
    Rule(
        "signal",
        "exception+unhandled exception+thrown",
        r"(?:Unhandled exception|Exception thrown) at \S+ (?:\(\S+\) )?in \S+ (?P<code>0x\w+)",
        signature="Exception {code}{rest}",
        crash=True,
    ),
    Rule(
        "signal",
        "segmentation segfault",
        r"terminated with signal (?:11|SIGSEGV), Segmentation fault|\*\*\* caught segfault \*\*\*"
        r"|(?:^|: |\d +)(?:segmentation fault|Segmentation Fault)(?=$|  | \(core)",
        weight=LABELLED,
        signature="Segmentation fault",
        crash=True,
    ),
    Rule(
        "backtrace",
        "FRAME",
        r"^#0 +(?=0x|\w\S* \()",
        weight=COMPLAINT,
        signature="backtrace",
        crash=True,
    ),
)
