"""The functions of a backtrace that tell one crash from another."""

from knownfix.extract.errors.pattern import Pattern

_MOST_FRAMES = 5

_SHAPES = (
    r'File "[^"\n]*", line \d+,? in (?P<python>[\w.]+)',
    r"at (?:async |new |[\w.@]+/)?(?P<managed>[\w$.<>`]+) ?\(",  # JVM, .NET, Node
    r"(?:frame )?#\d+:? +(?:0x\w+ (?>(?:in )?))?(?:\S+`)?(?P<debugger>[A-Za-z_][\w:.~]*)",
    r"\d+ +\S+ +\t?0x\w+ (?P<native>[A-Za-z_][\w:.~]*)",  # LLVM, macOS
    r"\d+: +(?:0x\w+ - )?(?P<rust>[A-Za-z_<](?:[\w:.<>$]|(?<=<)'\w+(?:, '\w+)*)*(?: as [\w:<>]+)?)",
    r"\S+\((?P<glibc>\w+)\+0x\w+\) ?\[",
    r"(?:RIP: \w+:)?(?P<offset>[\w.·]+)\+0x\w+[/ ]",  # the kernel
    r"(?:[\w.-]+/)*(?P<go>\w+[.·](?:\(\*?\w+\)[.·])?[\w.·]+)\((?:[{0.].*)?\)$",
    r"(?:from )?\S+\.rb:\d+:in [`'](?P<ruby>[\w.#:?!]+)'",
)
_FRAME = Pattern(rf"(?m)^[ \t|]*+(?:{'|'.join(_SHAPES)})")
# The machinery of starting, of failing and of printing the backtrace.
_IN_EVERY_CRASH = Pattern(
    r"_*(?:GI_|libc_|pthread_|assert|cxa_|gnu_cxx|sigtramp|restore_rt|asan|sanitizer|interceptor"
    r"|rust_|Unwind|Py)"
    r"|_*(?:raise|abort|kill|gsignal|start|main|clone3?|start_thread|thread_start|module|run_code"
    r"|run_module_as_main"
    r"|bootstrap(?:_inner)?|dump_stack(?:_lvl)?|(?:sig)?panic(?:string|index)?|unknown|SignalHandler"
    r"|call_with_frames_removed)$"
    r"|_*(?:source_to_code|get_code|exec_module|import_module|load_unlocked|find_and_load)"
    r"|llvm::(?:sys::|CrashRecovery|report_fatal|llvm_unreachable)|<?(?:std|core|alloc)::"
    r"|(?:sys|rt|panicking|failure|unwind|thunk|thread|task)::|upcall_(?:s_)?fail|task_start_wrap"
    r"|.*(?:[Bb]acktrace|[Ss]tack[Tt]race|[Ss]ig(?:nal)?_?[Hh]andler|begin_unwind"
    r"|(?:span_|::)bug(?:_fmt)?\b)"
    r"|rustc_errors::|runtime[.·](?:go)?"
    r"(?:panic|throw|sigpanic|fatal|exit|main|systemstack|morestack|mstart)|testing[.·]"
    r"|<unknown>|(?:java|jdk|sun|junit|org\.junit|System)\.|(?:Function\.)?Module\.|Object\.<|process\."
)
_MANGLED_PART = Pattern(r"\d+")
# What differs between builds of one function.
_BUILD_MARKS = Pattern(
    r"(?:::|\.)(?:h[\da-f]{16}|_[\da-f]{14}|\d+$|(?:isra|constprop|part|llvm)\.\d+$).*",
    r"(?<=_cgo)_[\da-f]{12}|(?<=\w)<['\w, ]*>?(?=::|$)|[:<]+$",
)
_THREAD_THAT_CRASHED = Pattern(r"(?m)^(?:Current thread|Thread \d+ Crashed)")


def telling_frames(context: str) -> tuple[str, ...]:
    """Function names, innermost first, less those that every crash has."""
    if crashed := _THREAD_THAT_CRASHED.search(context):
        context = context[crashed.start() :]
    frames = list(_FRAME.compiled.finditer(context))
    if frames and frames[0]["python"] and "most recent call first" not in context:
        frames.reverse()
    telling: dict[str, None] = {}
    for frame in frames:
        name = _BUILD_MARKS.sub("", _demangle(frame[frame.lastgroup or 0]))
        if name and not _IN_EVERY_CRASH.match(name):
            telling[name] = None
            if len(telling) == _MOST_FRAMES:
                break
    return tuple(telling)


def is_frame(line: str) -> bool:
    return _FRAME.match(line) is not None


def _demangle(name: str) -> str:
    """`_ZN4llvm3sys5abortEv` is `llvm::sys::abort`; argument types are left out."""
    if not name.startswith(("_Z", "__Z")):
        return name
    parts, position = [], len(name) - len(name.lstrip("_ZNKL"))
    while length := _MANGLED_PART.match(name[position : position + 3]):
        start = position + length.end()
        position = start + int(length[0])
        parts.append(name[start:position])
    return "::".join(parts)
