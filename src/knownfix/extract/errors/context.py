"""Find where an error begins and ends: its message, its traceback and notes, and its frames."""

from collections.abc import Sequence
from itertools import dropwhile, islice

from knownfix.extract.errors.cleanup import straighten
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.vocabulary import SYSTEM_MESSAGES, has_trouble

_NARROWEST_WRAP, _WIDEST_WRAP = 58, 100
_SHORTEST_BROKEN = 20  # a line before a very long word
_MOST_JOINED = 4
_SHORTEST_ECHO = 16  # characters

_SENTENCE_BEFORE = Pattern(
    r"(?i)(?:^|[ ,])(?:i|we|it|but|so|and|the|this|that|an?|gets?|got|getting|see|seeing|says?"
    r"|saying|gives?|shows?|with|like|is|was|same|then|throws?|raises?|about|hit|hitting|still|now"
    r"|also)[ :,](?:[a-z',:]+ ){0,4}(?:[\"'`*(]*|[\"`]\w+ )$"
)
_FIRST_PERSON = Pattern(r"(?:^| )(?:I|I'[dmv]e?|[Ww]e|[Ww]e're|[Mm]y) [a-z]")
# A quotation that opens in the writer's words and is still open where the message begins.
_OPEN_QUOTE = Pattern(r"(?:^|[ (])(```|``|\*\*|\*$|[`\"])(?=[^\s`\"*]|$)[^`\"*]{0,200}+$")
_CLAUSES = (
    r"\(?(?:when|whenever|while|after|if|and|so|which|because|as|since|what|how|any|can|do)"
    r" (?:I|we|it|you|my|ideas?|one)",
    r"(?:but|and) (?:then|now|nothing|the)",
    r"when (?:run|try|us|build|install|start)\w*ing",
    r"I|again|errors|error message|on (?:my|our|every)|every time|any(?:one|body)",
)
_SENTENCE_AFTER = Pattern(
    rf"[.!?,;]? (?:{'|'.join(_CLAUSES)})\b", r"[.!?] +[A-Z]", r", (?:but|and|which|so) "
)
_WRITER_RESUMES = Pattern(r"[.!] +(?:I|I'[dmv]e?|Any(?:one| ideas?| help)|Thanks) ")
_MARKUP_AFTER = Pattern(r"(?:```|</(?:code|pre|b|p)>|<br ?/?>)\W*$")
_SYSTEM_MESSAGE = Pattern(rf"(?:{SYSTEM_MESSAGES})(?= [a-z])")

# What follows a message whose line breaks were lost.
_NEXT_LINE = Pattern(
    r" (?:Traceback \(most|File \"[^\"]*\", line|During handling of|The above exception|Stack dump"
    r"|note: |at [\w.$<>]+ ?\(\S+:\d|goroutine \d+ \[|make(?:\[\d+\])?: \*\*\*|Execution halted"
    r"|Calls: |--> )"
)
_QUOTE_MARKS = Pattern(r" (?:>+ )+")

_LINKING_WORDS = "of|to|for|in|on|from|with|by|is|are|was|not|or|and|but|has"
_UNFINISHED = Pattern(rf"\b(?:{_LINKING_WORDS}|the|an?|be|no|named|such)$", r",$")
_GOES_ON = Pattern(rf"(?:{_LINKING_WORDS}|at|as|because|before|does|found)\b", r"\(")
_VALUE = Pattern(r"[A-Za-z/]")
_SURELY_NEW_LINE = Pattern(
    r"\W*$|(?:note|help|hint|warning|error): |\S+:\d+:? |[^\s(]+\(\w*\+0x|\d+ [A-Z]"
)
_NEW_LINE = Pattern(
    r"\s|[$#>*=\[/-]",
    r"[\w./\\+\[\]-]+:",  # a label or a location
    r"\w+\.\w+\(|\S+ => ",  # a call or a mapping
    r"\S+(?: -{1,2}\w|[$#] | = |@)",  # a command, a prompt or a setting
    r"(?:exit status|goroutine|compilation|stack) ",
)
_NOT_A_MESSAGE = Pattern(
    r"[$*…] |at \S+ ?\(|Traceback |File \"|The following errors? occurred",
    r".*\b(?:I|[Mm]y|[Tt]hanks)\b(?!/)",
)
_TALK = Pattern(r"(?i)\b(?:i|my|we|thanks?|any(?:one|body)?|please|how|what|why)\b")

MOST_LINES = 60  # on either side
_WIDEST = 300
_LONGEST_TRACE = 300  # lines
_PASS_REACH = 6
_TRACE = Pattern(r"\s*(?:at |\.\.\. \d|Caused by|Suppressed|$)")
_GAP, _GAP_AFTER_CRASH = 1, 12

_TRACEBACK = Pattern(r"[\s|+]*+(?:File [\"“].*, line \d|.*Traceback \(most recent call last)")
_NOTE = Pattern(
    r"\s|\d* *\||l\.\d+ |\S+:\d+[: ]",  # indented, or a source line
    r"(?:note|help|hint|Calls|Caused by|created by|\[signal)\b",
    r"(?:stack backtrace|Stack dump|Call Trace|query stack|runtime stack)\b",
    r"goroutine \d|(?:Current t|T)hread \w",
)
_PASSED = Pattern(
    r"\s*(?:[✓✔√] |ok \d|--- PASS|PASS(?:ED)?\b|\[ +OK \]|\[\+\] |test .* ok$"
    r"|Tests run: \d+, Failures: 0, Errors: 0|\S+ > .* PASSED$)"
)
_SUCCESS = Pattern(
    r"(?i)\b(?:success\w*|succeeded|finished|completed|done|started in|listening on|running on)\b",
    r"\b(?:(?:is|and) ready\b|(?i:complete)\W*$)",
)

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


def is_sentence(lead: str) -> bool:
    """Whether somebody's own words lead up to the message."""
    if " " not in lead or lead.startswith(("[", "/")):
        return False
    return bool(_SENTENCE_BEFORE.search(lead[-80:]) or _FIRST_PERSON.search(lead))


def within_quotes(lead: str, rest: str) -> str | None:
    """The part of `rest` that the writer quoted, if a quotation opens in `lead` and closes."""
    opening = _OPEN_QUOTE.search(lead[-220:])
    if opening and (end := _closing(opening[1], rest)) >= 0:
        return rest[:end]
    return None


def within_sentence(lead: str, rest: str) -> str:
    """The part of `rest` that the writer quoted, or else that reads like the tool's words."""
    if (quoted := within_quotes(lead, rest)) is not None:
        return quoted
    if known := _SYSTEM_MESSAGE.search(rest):
        rest = rest[: known.end()]
    if going_on := _SENTENCE_AFTER.search(rest):
        rest = rest[: going_on.start()]
    return rest


def within_line(rest: str) -> str:
    """The message, less the later lines, the sentences or the markup that follow on its line."""
    following = _NEXT_LINE.search(rest) or _WRITER_RESUMES.search(rest)
    if not following and ("```" in rest or "<" in rest):
        following = _MARKUP_AFTER.search(rest)
    return rest[: following.start()].rstrip() if following else rest


def undouble(line: str) -> str:
    """Two threads that fail at once print their message twice on one line."""
    again = line.find(line[:_SHORTEST_ECHO], _SHORTEST_ECHO)
    first = line[: max(again, 0)]
    is_echo = " " in first and (first * (len(line) // again + 1)).startswith(line)
    return first.rstrip() if is_echo and len(line) >= 2 * again - 1 else line


def unflatten(line: str) -> str:
    """A mail that lost its line breaks, less the quote marks that began its lines."""
    is_flat = " >" in line and line.count(" > ") + line.count(" >> ") > 1
    return _QUOTE_MARKS.sub(" ", line) if is_flat else line


def line_below(lines: Sequence[str], index: int, ceiling: int) -> int:
    """Where the message stands, when its own line ends with the label."""
    for below in range(index + 1, min(index + 3, ceiling)):
        line = lines[below][:200].strip()
        if any(map(str.isalpha, line)):
            is_next_entry = line[0] == "[" and line[:7] == lines[index].lstrip()[:7]
            return index if is_next_entry or _NOT_A_MESSAGE.match(line) else below
    return index


def last_wrapped(lines: Sequence[str], index: int, ceiling: int) -> int:
    """The index of the last line that a mail client broke off this one."""
    last = index
    while last - index < _MOST_JOINED and last + 1 < ceiling and is_wrapped(lines, last):
        last += 1
    return last


def is_wrapped(lines: Sequence[str], index: int) -> bool:
    """Whether the next line looks like the rest of this one."""
    if not _SHORTEST_BROKEN <= len(lines[index].rstrip()) <= _WIDEST_WRAP:
        return False
    line, following = straighten(lines[index].rstrip()), straighten(lines[index + 1][:200])
    following = following.removeprefix(line[: len(line) - len(line.lstrip())])
    needed = len(line) + 1 + len(following.partition(" ")[0])
    if not line or needed < _NARROWEST_WRAP or not following.strip():
        return False
    if following.split(None, 1)[0] == line.lstrip().partition(" ")[0]:
        return False  # both lines have one tool's prefix
    if _SURELY_NEW_LINE.match(following) and not line.endswith(","):
        return False
    if _UNFINISHED.search(line[-12:]) or (line.endswith(":") and _VALUE.match(following)):
        return True
    if _NEW_LINE.match(following) or _TALK.search(following):
        return False
    if line[-1] in ".!?;'\"`)]" and not _GOES_ON.match(following):
        return False
    # Had the word fitted beside a neighbour's length, no wrapping would have moved it.
    neighbours = lines[max(index - 2, 0) : index + 3]
    fits = any(len(other) > needed and " " in other.strip() for other in neighbours)
    return not fits and not following[0].isupper()


def _closing(quote: str, rest: str) -> int:
    """Where a quotation ends, though the message may hold such quotes of its own."""
    end = rest.find(quote)
    while end > 0 and rest[end - 1] in " (=[" and (inner := rest.find(quote, end + 1)) > 0:
        end = rest.find(quote, inner + 1)
    return end


def first_row(lines: Sequence[str], row: int, floor: int) -> int:
    """Where the Python traceback that ends at `row` begins; no higher than `floor`."""
    first = row
    for above in range(row - 1, max(floor, row - MOST_LINES) - 1, -1):
        if first - above > 5:
            break
        if _TRACEBACK.match(lines[above][:_WIDEST]):
            first = above
            if "Traceback" in lines[above]:
                break
    return first


def last_row(lines: Sequence[str], row: int, ceiling: int, *, crash: bool) -> int:
    """Where the notes and frames below `row` end; before `ceiling`."""
    last, gap = row, _GAP_AFTER_CRASH if crash else _GAP
    for below in range(row + 1, min(ceiling, row + MOST_LINES)):
        if is_jvm_frame(lines[below]):
            last = below
            continue
        line = straighten(lines[below][:_WIDEST])
        if "Traceback (most" in line or _PASSED.match(line):
            break
        if line.strip() and (_NOTE.match(line) or is_frame(line)):
            last = below
        elif below - last > gap:
            break
    return last


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t|"))


def line_above(lines: Sequence[str], row: int) -> str:
    """The line before the row, or before the blank line before it."""
    above = (line[:_WIDEST].strip() for line in reversed(lines[max(row - 2, 0) : row]))
    return next(filter(None, above), "")


def ends_in_a_pass(lines: Sequence[str], last: int) -> bool:
    """Whether a test passes soon after the row and its trace: it provoked the error, and coped."""
    following = (line[:_WIDEST] for line in lines[last + 1 : last + _LONGEST_TRACE])
    for line in islice(dropwhile(_TRACE.match, following), _PASS_REACH):
        if _PASSED.match(line):
            return True
        if "FAIL" in line or "rror" in line:
            break
    return False


def ends_well(closing_lines: Sequence[str]) -> bool:
    said = [line[:_WIDEST] for line in closing_lines if any(map(str.isalpha, line))]
    return any(_SUCCESS.search(line) and not has_trouble(line) for line in said[-2:])


def excerpt(lines: Sequence[str]) -> str:
    return "\n".join([line[:_WIDEST].rstrip() for line in lines])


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


def is_jvm_frame(line: str) -> bool:
    """A quick test, since these are most of the lines of many logs."""
    return line.endswith(")") and line.lstrip().startswith("at ") and line.count("(") == 1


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
