"""Assertions, signals, sanitizers and crashes of runtimes and compilers."""
# ruff: noqa: E501  (examples are as long as their tools print them)

from knownfix.extract.errors.rules.rule import COMPLAINT, LABELLED, SYMPTOM, Rule

RULES = (
    Rule(
        "rust",
        "panicked failed+task failed+thread",
        r"(?:thread|task) (?:'[^']*' |<\w+> )?(?:\(\d+\) )?(?:panicked|failed) at"
        r"(?: [^'\s]\S*:\d+:| |$)",
        signature="panicked: {rest}",
        below=True,
        crash=True,
        examples=[
            (
                "thread 'main' panicked at src/main.rs:2:5:\nshelf is empty",
                "panicked: shelf is empty",
            ),
            (
                "thread 'main' panicked at 'shelf is empty', src/main.rs:2:5",
                "panicked: shelf is empty",
            ),
        ],
    ),
    Rule(
        "rust",
        "overflowed",
        r"(?:thread|task) '[^']*' (?:\(\d+\) )?has overflowed its stack",
        signature="thread has overflowed its stack",
        crash=True,
        examples=[
            (
                "thread 'main' has overflowed its stack\n   0: shop::descend",
                "thread has overflowed its stack in shop::descend",
            )
        ],
    ),
    Rule(
        "compiler",
        "internal+compiler",
        r"internal compiler error: (?:\S+\.rs:[\d:]+ )?",
        signature="internal compiler error: {rest}",
        below=True,
        crash=True,
        examples=[
            (
                "a.cc:9:1: internal compiler error: in fold_shelf, at fold.cc:77",
                "internal compiler error: in fold_shelf, at fold.cc",
            )
        ],
    ),
    Rule(
        "python",
        "fatal",
        r"(?:Fatal Python error|Windows fatal exception): ",
        crash=True,
        examples=["Fatal Python error: init_fs_encoding: no codec"],
    ),
    Rule(
        "go",
        "panic fatal throw",
        r"^(?:panic|fatal error|throw): (?!\S+\.h\w*: )",
        crash=True,
        examples=["panic: assignment to entry in nil map"],
    ),
    Rule(
        "go",
        "race",
        r"^WARNING: DATA RACE",
        signature="DATA RACE",
        crash=True,
        examples=[
            (
                "WARNING: DATA RACE\nWrite at 0x00c000012345 by goroutine 7:\n  main.count()",
                "DATA RACE in main.count",
            )
        ],
    ),
    Rule(
        "assertion",
        "assertion",
        r"Assertion [`'\"]?(?P<test>(?:(?!Assertion ).)+?)[`'\"]? failed\b",
        signature="Assertion '{test}' failed",
        examples=[
            ("shop: a.c:4: int main(): Assertion `n > 0' failed.", "Assertion 'n > 0' failed")
        ],
    ),
    Rule(
        "assertion",
        "failed+assert failed+check failed+verify failed+ensure failed+require",
        r"\b[A-Z_]*(?:ASSERT|CHECK|VERIFY|ENSURE|REQUIRE)\w*\((?P<test>.{1,400}?)\) failed",
        signature="Assertion '{test}' failed",
        examples=[("a.c:4: SHOP_ASSERT(size(top) > 0) failed", "Assertion 'size(top) > 0' failed")],
    ),
    Rule(
        "assertion",
        "assert assertion",
        r"\b(?:[A-Z_]*_ASSERT|ASSERT(?:ION)? FAILED|Assertion failed(?=.*, (?:function|file) )):"
        r" (?:\S+:\d+: )?(?P<test>\S.*?)(?:, (?:function|file) |$)",
        signature="Assertion '{test}' failed",
        examples=[
            ("SHOP_ASSERT: a.c:4: n > 0", "Assertion 'n > 0' failed"),
            ("Assertion failed: n > 0, file a.c, line 4.", "Assertion 'n > 0' failed"),
        ],
    ),
    Rule(
        "assertion",
        "failed+check assert",
        r"\b(?:Check failed|ASSERT(?: failure in [^ ]+)?): ",
        examples=[
            ("F0102 cart.cc:9] Check failed: shelf != nullptr", "Check failed: shelf != nullptr")
        ],
    ),
    Rule(
        "sanitizer",
        "addresssanitizer leaksanitizer threadsanitizer memorysanitizer",
        r"(?:ERROR|WARNING): (?P<tool>\w+Sanitizer): (?P<code>[\w -]+?)(?= on | \(|:|$)",
        signature="{tool}: {code}",
        crash=True,
        examples=[
            (
                "==41==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010\n    #0 0x4011aa in pay a.c:4",
                "AddressSanitizer: heap-use-after-free in pay",
            )
        ],
    ),
    Rule(
        "sanitizer",
        "invalid+size uninitialised",
        r"^==\d+== (?=Invalid (?:read|write) of size|Conditional jump or move depends)",
        strength=LABELLED,
        signature="{rest}",
        crash=True,
        examples=[("==41== Invalid read of size 8", "Invalid read of size <n>")],
    ),  # Valgrind
    Rule(
        "c++",
        "terminate terminating",
        r"(?:terminate called after throwing an instance of '|terminating (?:with|due to) uncaught"
        r" exception of type )(?P<type>[^']+?)(?:'\s+what\(\)|(?<!:)): +(?=\S)",
        signature="{type}: {rest}",
        crash=True,
        examples=[
            (
                "terminate called after throwing an instance of 'std::out_of_range'\n  what():  map::at",
                "std::out_of_range: map::at",
            ),
            (
                "libc++abi: terminating due to uncaught exception of type std::out_of_range: map::at",
                "std::out_of_range: map::at",
            ),
        ],
    ),
    Rule(
        "c++",
        "terminate terminating",
        r"terminate called (?:after throwing an instance of|without)"
        r"|[Tt]erminating (?:app )?(?:with|due to) uncaught exception",
        crash=True,
        examples=["terminating due to uncaught exception of type Shelf"],
    ),
    Rule(
        "compiler", "error+llvm", r"LLVM ERROR: ", examples=["LLVM ERROR: Cannot select: intrinsic"]
    ),
    Rule(
        "signal",
        "free corrupted smashing malloc realloc munmap",
        r"(?:free|malloc|realloc|munmap_chunk)\(\): \w|double free or corruption"
        r"|corrupted (?:double-linked|size vs)"
        r"|stack smashing detected",
        crash=True,
        examples=[
            (
                "free(): invalid pointer\n#4 0x00005555 in release ()",
                "free(): invalid pointer in release",
            )
        ],
    ),
    Rule(
        "signal",
        "sigsegv sigbus sigabrt sigill sigfpe sigtrap",
        r"(?:^|^#  |(?:received|with|by) signal:? |\(signal: \d+, |^Exception Type: +\w+ \()"
        r"(?P<code>SIG(?:SEGV|BUS|ABRT|ILL|FPE|TRAP))(?=[:,)]| \(|$)",
        strength=LABELLED,
        signature="{code}",
        crash=True,
        examples=[
            (
                "Program received signal SIGSEGV, Segmentation fault.\n#0  0x00005555 in pay () at a.c:3",
                "SIGSEGV in pay",
            )
        ],
    ),
    Rule(
        "signal",
        "segmentation bus illegal aborted abort floating+exception killed",
        r"(?:^|: |\d +|\] |\*\*\* )(?P<name>Segmentation fault|Bus error|Illegal instruction"
        r"|Abort(?:ed| trap)"
        r"|Floating point exception|Killed)(?=\W*$|:? \(?\d| +\(core dumped\)|  | \S*/)",
        strength=SYMPTOM,
        signature="{name}",
        crash=True,
        examples=[
            (
                "Segmentation fault (core dumped)\n./shop(_ZN4Cart3payEv+0x1c)[0x4011aa]",
                "Segmentation fault in Cart::pay",
            )
        ],
    ),
    Rule(
        "signal",
        "exception+unhandled exception+thrown",
        r"(?:Unhandled exception|Exception thrown) at \S+ (?:\(\S+\) )?in \S+ (?P<code>0x\w+)",
        signature="Exception {code}{rest}",
        crash=True,
        examples=[
            (
                "Exception thrown at 0x00007FF612345678 (cart.dll) in shop.exe: 0xC0000005: Access violation",
                "Exception 0xC0000005: Access violation",
            )
        ],
    ),
    Rule(
        "signal",
        "segmentation segfault",
        r"terminated with signal (?:11|SIGSEGV), Segmentation fault|\*\*\* caught segfault \*\*\*"
        r"|(?:^|: |\d +)(?:segmentation fault|Segmentation Fault)(?=$|  | \(core)",
        strength=LABELLED,
        signature="Segmentation fault",
        crash=True,
        examples=[
            (
                "Program terminated with signal 11, Segmentation fault.\n#0  0x00005555 in pay ()",
                "Segmentation fault in pay",
            )
        ],
    ),
    Rule(
        "signal",
        "signal+exited signal+killed",
        r"\b(?:exited on|killed by|exited with) signal (?P<code>\d+) \((?P<name>[A-Z][a-z ]+)\)",
        strength=SYMPTOM,
        signature="{name}",
        crash=True,
        examples=[("rank 3 exited on signal 9 (Killed).\n#0 0x4011aa in pay ()", "Killed in pay")],
    ),
    Rule(
        "backtrace",
        "FRAME",
        r"^#0 +(?=0x|\w\S* \()",
        strength=COMPLAINT,
        signature="backtrace",
        crash=True,
        examples=[
            ("#0  0x00005555 in pay ()\n#1  0x00005556 in shop ()", "backtrace in pay < shop")
        ],
    ),
)
