"""Compute an error's signature and family, and tell whether it is too generic to prove a match."""

from collections.abc import Sequence

from knownfix.extract.errors.lookalikes import is_tools_complaint
from knownfix.extract.errors.masks import mask
from knownfix.extract.errors.matcher import LONGEST_LINE, RuleMatch
from knownfix.extract.errors.pattern import CuedPatterns, Pattern
from knownfix.extract.errors.rules.general import LAST_WORDS
from knownfix.extract.errors.rules.summaries import CUT_SHORT
from knownfix.extract.errors.rules.vocabulary import has_trouble, is_grave

_LONGEST = 300
_FRAMES = 2
# What one version or set-up of a tool adds to a message, and another leaves out.
_TRIMMINGS = Pattern(
    r"^'(?=.*',(?: \S+:\d+|$))|',(?: \S+:\d+.*)?$",  # older Rust: panicked at 'why', a.rs:1
    r"[.;,]? \(?[Dd]id you mean.*",
    r" \[(?:-[Wf][^\]]*|recovered|[^\]]*\.\w+proj)\]$| -> \[Help \d\]$",
    r" [-=*]{3,}$",
    r" \(try [^()]*\)$| \[repeated \d[^\]]*\]$",
    r"(?:\.  ?Stop\.|, referenced from:.*)$",
)
_EXCEPTION = r"[\w.$]*\w(?:Error|Exception)"
# An exception that only passes on another: "LoadError: MethodError: no method".
_OUTER_EXCEPTIONS = Pattern(rf"^(?:{_EXCEPTION}: )+(?={_EXCEPTION}: \S)")
_PLACE = Pattern(
    r"(?:^|(?<=^error: ))\[?\S+\.\w+:(?:\d[\d.:-]*[:\]]|\[\d+,\d+\]) +(?=\S+ \S)",
    r"(?<=\)) at line \d+(?=: )",
)
# A process's number, an ornament or the line of a script, before the message.
_LEAD_IN = Pattern(r"^(?:==<n>==|\*{3}|=+>+|at line <n>:|\[[Rr]ank <n>\]) +(?=\S+ \S)")
_PLAIN_LABEL = Pattern(r"(?i)(?:(?:fatal |CMake )?error ?: |fatal: |E: |std::runtime_error: )+")

# The exception's name and the error's code say what sort of problem it is, so they stay.
_LABEL = Pattern(r"(?:[\w.$:]*(?:Error|Exception)|(?:error[ \[])?[A-Z]+-?\d+\]?):(?: \[\w+ \d+\])?")
_QUOTED = Pattern(r"(?<![\w'])'(?>(?:[^']|'(?=\w))*)'")
_NUMBER = Pattern(r"(?<![\w<])-?v?\d[\w.+-]*+")
_IDENTIFIER = Pattern(r"(?<![\w<.$@/-])[\w$@-]++(?:(?:[./]|::)[\w$@+-]++)+|\b[^\W_]*+_\w+")
_LIST = Pattern(r", (?<=>, )<n(?:ame)?>| < (?<=> < )<name>")
_PLAIN_WORD = Pattern(r"(?i)(?<!<)\b(?!(?:error|assertion|failed|fail|panicked|in)\b)[a-z]{2,}\b")

# A message made of these alone names nothing.
_STOCK_TEXT = """
    a abort aborted aborting above access address after again allocate an and any application
    argument assert assertion assertionerror at attempt backtrace bad be been below box build by
    call called can cannot caught check closed code command compilation compile compiler compute
    connect connection core could crash crashed critical data denied dereference details directory
    dumped during dyn encountered error errored errors example exception exceptionobject execute
    execution exit exited explicit fail failed failure false fatal fault file floating following for
    found from general has have illegal in index indexerror instruction internal invalid is it its
    java job keyboardinterrupt killed lang later list load log memory memoryerror message missing
    more nil no none not notimplementederror nullpointerexception occured occurred of on one open
    operation or out output overflow overflowed panic panicked permission please point pointer
    problem process program protection python race range refused request required response result
    results returned run running runtime runtimeerror see segfault segmentation sigabrt sigbus
    sigfpe sigill signal sigsegv sigtrap smp some something stack standard start status step
    stopiteration such syntax syntaxerror t task terminated test tests the there this thread throw
    time timed timeout timeouterror to trap try trying type typeerror unable unexpected unexpectedly
    unhandled unknown unsupported value valueerror variable was went while with wrong
"""
_STOCK_WORDS = frozenset(_STOCK_TEXT.split())
# A word, or a number long enough to be a code. A mask such as "<addr>" is passed over.
_WORD = Pattern(r"<(?:addr|hash|host|id|n|time|tmp)>", r"([^\W\d]\w*|[^\x00-\x7f]+|\b\d{3,})")
_BUILT_IN = "'(?:NoneType|bool|int|float|str|bytes|list|tuple|dict|set|function|method|module)'"
_WELL_WORN = CuedPatterns(
    ("mismatched types", r"^(?:error(?:\[E0308\])?: )?mismatched types$"),
    ("cannot find symbol", r"^cannot find symbol$"),
    ("unresolved name", r"^(?:error: )?unresolved name$"),
    ("option::unwrap", r"^panicked: called 'Option::unwrap\(\)' on a 'None' value$"),
    (" out of ", r"(?:index|slice bounds) out of (?:bounds|range)(?:: the len| \[|$)"),
    ("bus error", r"^(?:Fatal Python error: )?Bus error$"),
    ("are asleep", r"^(?:throw: )?all goroutines are asleep"),
    ("unexpected signal", r"^unexpected signal"),
    ("traceback", r"^\w+: Traceback \(most recent call last\)$"),
    ("e", r"^(?:[\w.$]+(?:Error|Exception)(?:: |$))+$"),  # an exception with no message
    ("sanitizer", r"^\w+Sanitizer: [\w -]+$"),
    (" of size", r"^Invalid (?:read|write) of size"),
    ("conditional jump", r"^Conditional jump or move"),
    ("terminat", r"^terminate called (?!.*: )|^terminating .* type NSException$"),
    ("bad_alloc", r"^(?:[\w.:]+: )?std::bad_alloc$"),
    ("runtest", r"^FAIL: runTest "),  # unittest's name for a test that has none
    ("eresolve", r"^npm error ERESOLVE "),
    ("control sequence", r"^! Undefined control sequence$"),
    ("(): ", r"^(?:free|malloc)\(\): "),
    ("double free", r"^double free or corruption"),
    ("smashing", r"^stack smashing detected"),
    # A slip in anybody's code, in words that name only the language's own types.
    (
        "typeerror",
        rf"^TypeError: (?:{_BUILT_IN} object (?:is not|does not|cannot|has no)[a-z ]+$"
        rf"|(?:unhashable type:|object of type|argument of type) {_BUILT_IN}"
        rf"|unsupported operand .*: {_BUILT_IN} and {_BUILT_IN}$"
        r"|can only concatenate (?:str|list|tuple)|(?:string|list|tuple) indices must be)",
    ),
    ("valueerror", r"^ValueError: (?:(?:too many|not enough) values to unpack|math domain error)"),
    (" by ", r"^[^']*(?:division|divided?|modulo|/) by (?:zero|0|<n>)$"),
    ("nil map", r"entry in nil map$"),
    ("expecting value", r"^(?:[\w.]+: )?Expecting value: line"),
    ("object reference", r"Object reference not set to an instance of an object"),
    ("maximum", r"^\w+Error: (?:maximum recursion depth|Maximum call stack size) exceeded"),
)
_ANNOUNCEMENT = Pattern(
    r"(?i)(?:\w+: )?an? (?:\w+ )?error (?:has )?occurr?ed(?: (?:while|during)(?: [a-z]+){1,4})?$"
)
_WHOLE_JOBS = (
    "tests?|build(?:er)?|compilation|tasks?|checks?|command|process|script|job|step|execution"
    "|installation|dependenc(?:y|ies)"
)
_STATUS = r"(?:status|code)(?: was)?:? \d+\W*(?:$|stdout|stderr)"
_VERDICT = CuedPatterns(
    (
        "fail",
        rf"(?i)\b(?:{_WHOLE_JOBS}) (?:'[^']+' )?(?:has |have )?fail\w*"
        r"(?:\W*$|[.!] (?:please|use|see|you)\b|.*:$"
        r"|[.,]? (?:with|for|in|on|due|while|after|see|because of|waiting)\b[^:]*$)"
        r"|^failed to build \S+$|\S: failed with result '|^(?:error: )?(?:[a-z-]+ ){1,2}failed$"
        r"|^failed to \w+ transaction(?: \([a-z ]+\))?$"
        r"|\bfailed test case <n> of|failing tests|are test failures",
    ),
    (
        " with ",
        r"(?i)\b(?:failed|exited|errored out|terminated|finished) with (?:\w+ )?(?:code|status)"
        r"[^:]*(?:$|: \d+$)",
    ),
    ("exit", rf"(?i)\bexit {_STATUS}|\bexit(?:ed)? abnormally"),
    ("return", rf"(?i)\breturn {_STATUS}|returned an error$"),
    ("...", r"(?i)\.\.\. ?error$"),
    ("crash", r"(?i)\bcrash(?:ed)? in \w+$"),
    ("not compile", r"(?i)^could not compile '[\w-]+'$"),
    ("see ", r"(?i)\bsee (?:\w+ ){0,4}(?:above|below|previous)|^\w+ error\W+see "),
    ("root cause", r"(?i)\bsee .{0,40} for the root cause$"),
    ("rrors ", r"^Errors (?:from|in) \w+ <n>$"),
    ("exception: ", r"^error: EXCEPTION: \S+$"),  # it names only the thread
    (" above", r"(?i)\b(?:errors?|output|logs?) above\b"),
    (" below", r"(?i)\b(?:errors?|output|logs?) below\b"),
    ("due to", r"(?i)\bdue to (?:the )?(?:previous|earlier) errors?$"),
    (
        "occurred",
        r"(?i)^(?:an? (?:problem|failure|exception) occurred[^:]*$|errors occurred"
        r"|an error occurred .* cannot continue)",
    ),
    (") ", r"^(?:\w+\(\S*\) ?){2,}(?:<n> ?)*$"),  # the fields of a job, and no words
    ("error: ", r"(?:Compil|Build|Link)\w*Error: [\w.-]+\.\w+$"),  # it names only the file
    ("error ", r"(?i)^\w+: error (?:compiling|building) [a-z ]+$"),
    ("total time", r"(?i)^total time"),
    (
        "<n> ",
        r"(?i)^(?:(?:\S+ )?(?:found|detected) )?<n> (?:fatal )?"
        r"(?:error|problem|test|issue|broken|out of)s?\b",
    ),
)


def signature_of(
    match: RuleMatch, rest: str, context: str, frames: Sequence[str], below: Sequence[str]
) -> tuple[str, bool]:
    """The signature, and whether it is generic even with all that the lines below can add."""
    rule, found = match.rule, match.found
    parts = found.groupdict("") | {
        "head": "" if rule.heading else found[0],
        "rest": _TRIMMINGS.sub("", rest),
    }
    text = rule.signature.format_map(parts)[:LONGEST_LINE]
    masked = mask(_PLACE.sub("", text) if ":" in text else text)
    signature = _LEAD_IN.sub("", _OUTER_EXCEPTIONS.sub("", _unlabelled(masked)))
    signature = signature[:_LONGEST].strip(" .:,;")
    if rule.is_summary or rule in (LAST_WORDS, CUT_SHORT) or is_verdict(signature):
        return signature, True
    if not _is_commonplace(signature):
        return signature, False
    if rule.detail and (detail := rule.detail.search("\n".join([context, *below]))):
        return f"{signature}: {mask(detail[detail.lastindex or 0])}"[:_LONGEST], False
    if frames:
        return f"{signature} in {' < '.join(frames[:_FRAMES])}", False
    if not rule.crash and (explanation := next(filter(_is_explanation, below), "")):
        return f"{signature}: {mask(explanation).strip(' .')}"[:_LONGEST], False
    return signature, True


def _is_explanation(line: str) -> bool:
    line = line.strip()
    is_sentence = line[:1].isupper() and line.count(" ") > 3 and not line.endswith(":")
    return is_sentence and has_trouble(line) and is_tools_complaint(line)


def _unlabelled(signature: str) -> str:
    """People paste a message with its label or without. A very short one needs it to be read."""
    if not (label := _PLAIN_LABEL.match(signature)):
        return signature
    text = signature[label.end() :]
    # Older versions of git began with a capital. Grave words are found without the label too,
    # and must then have the same signature.
    if label[0] == "fatal: " and text.partition(" ")[0].istitle() and not is_grave(text):
        text = text[0].lower() + text[1:]
    return text if text.count(" ") > 1 else text and f"error: {text}"


def family_of(signature: str) -> str:
    """`No module named 'yaml'` is of the family `No module named <name>`."""
    label = found[0] if (found := _LABEL.match(signature)) else ""
    message = _QUOTED.sub("<name>", signature.removeprefix(label))
    message = _IDENTIFIER.sub("<name>", _NUMBER.sub("<n>", message))
    # With no word left, strangers would be one family.
    return label + _LIST.sub("", message) if _PLAIN_WORD.search(message) else signature


def _is_commonplace(signature: str) -> bool:
    words = filter(None, _WORD.compiled.findall(signature.lower()))
    quotes_a_name = " '" in signature and "ssertion" not in signature
    if _STOCK_WORDS.issuperset(words) and not quotes_a_name:
        return True
    return _WELL_WORN.found_in(signature) or is_announcement(signature)


def is_verdict(message: str) -> bool:
    """Whether it says how something ended, and not why."""
    return _VERDICT.found_in(message)


def is_announcement(signature: str) -> bool:
    """Whether it says that there was an error, and at most what the program was doing."""
    return "occur" in signature and _ANNOUNCEMENT.match(signature) is not None
