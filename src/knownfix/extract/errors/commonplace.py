"""Messages that unrelated problems print, and that therefore prove no match."""

from knownfix.extract.errors.pattern import Pattern

# A message made of these alone names nothing.
_STOCK_TEXT = """
    a abort aborted aborting above access address after again allocate an and any argument assert
    assertion assertionerror at attempt backtrace bad be been below box build by call called can
    cannot caught check closed code command compilation compile compiler connect connection core
    could crash crashed critical data denied dereference details directory dumped during dyn
    encountered error errored errors example exception execute execution exit exited explicit fail
    failed failure false fatal fault file floating following for found from general has have
    illegal in index indexerror instruction internal invalid is it its java job keyboardinterrupt
    killed lang later list load log memory memoryerror message more nil no none not
    notimplementederror nullpointerexception occured occurred of on one open operation or out
    output overflow overflowed panic panicked permission please point pointer problem process
    program protection python race range refused request result returned run running runtime
    runtimeerror see segfault segmentation sigabrt sigbus sigfpe sigill signal sigsegv sigtrap smp
    some something stack standard status step stopiteration such syntax syntaxerror t task
    terminated test tests the there this thread throw time timed timeout timeouterror to trap try
    trying type typeerror unable unexpected unexpectedly unhandled unknown value valueerror was
    went while with wrong application start unsupported missing required
"""
_STOCK_WORDS = frozenset(_STOCK_TEXT.split())
# A word, or a number long enough to be a code. A mask such as "<addr>" is passed over.
_WORD = Pattern(r"<(?:addr|hash|host|id|n|time|tmp)>", r"([^\W\d]\w*|[^\x00-\x7f]+|\b\d{3,})")
_BUILT_IN = "'(?:NoneType|bool|int|float|str|bytes|list|tuple|dict|set|function|method|module)'"
_WELL_WORN = Pattern(
    r"(?:error(?:\[E0308\])?: )?(?:mismatched types|cannot find symbol|unresolved name)$",
    r"panicked: called 'Option::unwrap\(\)' on a 'None' value$",
    r".*(?:index|slice bounds) out of (?:bounds|range)(?:: the len| \[|$)",
    r"(?:Fatal Python error: )?Bus error$|(?:throw: )?all goroutines are asleep|unexpected signal",
    r"\w+: Traceback \(most recent call last\)$|(?:[\w.$]+(?:Error|Exception)(?:: |$))+$",
    r"\w+Sanitizer: [\w -]+$|Invalid (?:read|write) of size|Conditional jump or move",
    r"terminate called [^:]*(?:std::\w+')?$|(?:[\w.]+: )?std::bad_alloc$",
    r"npm error ERESOLVE |\w+ crash(?:ed)? in \w+$",
    r"! Undefined control sequence$|terminating .* of type NSException$",
    r"(?:free|malloc)\(\): |double free or corruption|stack smashing detected",
    r".*Object reference not set to an instance of an object",
    # A slip in anybody's code, in words that name only the language's own types.
    rf"TypeError: (?:{_BUILT_IN} object (?:is not|does not|cannot|has no)[a-z ]+$"
    rf"|unhashable type: {_BUILT_IN}|(?:object|argument) of type {_BUILT_IN}"
    rf"|unsupported operand .*: {_BUILT_IN} and {_BUILT_IN}$"
    r"|can only concatenate (?:str|list|tuple)|(?:string|list|tuple) indices must be)",
    r"ValueError: (?:(?:too many|not enough) values to unpack|math domain error)",
    r"[^']*(?:(?:division|divided?|modulo|/) by (?:zero|0|<n>)|entry in nil map)$",
    r"(?:[\w.]+: )?Expecting value: line",
    r"\w+Error: (?:maximum recursion depth|Maximum call stack size) exceeded",
)
_ANNOUNCEMENT = Pattern(
    r"(?i)(?:\w+: )?an? (?:\w+ )?error (?:has )?occurr?ed(?: (?:while|during)(?: [a-z]+){1,4})?$"
)
_WHOLE_JOBS = (
    "tests?|build(?:er)?|compilation|tasks?|checks?|command|process|script|job|step|execution"
    "|installation|dependenc(?:y|ies)"
)
_VERDICT = Pattern(
    rf"(?i)\b(?:{_WHOLE_JOBS}) (?:'[^']+' )?(?:has |have )?fail\w*"
    r"(?:\W*$|[.!] (?:please|use|see)\b|.*:$"
    r"|[.,]? (?:with|for|in|on|due|while|after|see|because of|waiting)\b[^:]*$)",
    r"\b(?:failed|exited|errored out|terminated|finished) with (?:\w+ )?(?:code|status)"
    r"[^:]*(?:$|: \d+$)",
    r"\b(?:exit|return) (?:status|code)(?: was)?:? \d+\W*(?:$|stdout|stderr)",
    r"(?:\.\.\. ?|returned an )error$|^failed to build \S+$|^(?:error: )?(?:[a-z-]+ ){1,2}failed$",
    r"\bcrash(?:ed)? in \w+$|\bexit(?:ed)? abnormally|^could not compile '[\w-]+'$",
    r"\bsee (?:\w+ ){0,4}(?:above|below|previous)|\b(?:errors?|output|logs?) (?:above|below)\b",
    r"^\w+ error\W+see |\bdue to (?:the )?(?:previous|earlier) errors?$|^errors occurred",
    r"^an? (?:problem|failure|exception) occurred[^:]*$|^an error occurred .* cannot continue",
    r"^(?:\w+\(\S*\) ?){2,}(?:<n> ?)*$",  # the fields of a job, and no words
    r"^total time|(?:^|^\S+ )(?:found|detected) <n> |^<n> (?:errors?|problems?|tests?)\b",
    r"\bfailed test case <n> of|failing tests|are test failures",
)


def is_commonplace(signature: str) -> bool:
    words = filter(None, _WORD.compiled.findall(signature.lower()))
    quotes_a_name = " '" in signature and "ssertion" not in signature
    if _STOCK_WORDS.issuperset(words) and not quotes_a_name:
        return True
    return _WELL_WORN.match(signature) is not None or is_announcement(signature)


def is_verdict(message: str) -> bool:
    """Whether it says how something ended, and not why."""
    return _VERDICT.search(message) is not None


def is_announcement(signature: str) -> bool:
    """Whether it says that there was an error, and at most what the program was doing."""
    return "occur" in signature and _ANNOUNCEMENT.match(signature) is not None
