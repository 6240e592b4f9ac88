"""Messages that unrelated problems print, and that therefore prove no match."""

from knownfix.extract.errors.pattern import Pattern

# A message made of these alone names nothing.
_STOCK_WORDS = frozenset(
    """
    a abort aborted aborting above access address after again allocate an and any argument assert
    assertion assertionerror at attempt backtrace bad be been below box build bus by call called can cannot
    caught check closed code command compilation compile compiler connect connection core could
    crash crashed critical data denied dereference details directory dumped during dyn encountered
    error errors example exception execute execution exit exited explicit fail failed failure false fatal
    fault file floating following for found from has have illegal in index instruction internal
    invalid is it its job keyboardinterrupt killed later list load log memory message more nil no
    none not nullpointerexception occured occurred of on one open operation or out output
    overflow overflowed panic panicked permission please point pointer problem process program python
    race range refused request result returned run running runtime runtimeerror see segmentation
    signal something stack status step stopiteration such syntax t task terminated test tests the
    there this thread time timed timeout to trap try trying type unable unexpected unexpectedly
    unhandled unknown valueerror value was went while with wrong
    sigabrt sigbus sigfpe sigill sigsegv sigtrap java lang
    indexerror syntaxerror typeerror memoryerror notimplementederror timeouterror
    """.split()
)
# Words, and numbers long enough to be codes; not masks such as "<addr>".
_WORD = Pattern(r"\b(?!(?:addr|hash|host|id|n|time|tmp)>)[^\W\d]\w*|[^\x00-\x7f]+|(?<![\w.])\d{3,}")
_WELL_WORN = Pattern(
    r"(?:(?:error(?:\[E0308\])?: )?(?:mismatched types|cannot find symbol)|\w+Sanitizer: [\w -]+"
    r"|panicked: called '(?:Option::unwrap\(\)' on a 'None' value)|.*index out of (?:bounds|range)(?:: the len.*| \[.*)?"
    r"|.*slice bounds out of range.*|.*all goroutines are asleep.*|unexpected signal.*"
    r"|terminate called [^:]*(?:std::\w+')?|.*Object reference not set to an instance of an object"
    r"|(?:free|malloc)\(\): [\w ]+|double free or corruption.*|stack smashing detected.*"
    r"|error: unresolved name|(?:[\w.]+: )?std::bad_alloc|\w+Error: (?:maximum recursion depth|Maximum call stack size) exceeded.*)$"
)
# Says that there was an error, and at most what the program was doing.
_ANNOUNCEMENT = Pattern(
    r"(?i)(?:\w+: )?an? (?:\w+ )?error (?:has )?occurr?ed(?: (?:while|during)(?: [a-z]+){1,4})?$"
)


def is_commonplace(signature: str) -> bool:
    words = _WORD.compiled.findall(signature.lower())
    return (
        _STOCK_WORDS.issuperset(words)
        or bool(_WELL_WORN.match(signature))
        or is_announcement(signature)
    )


def is_announcement(signature: str) -> bool:
    return "occur" in signature and _ANNOUNCEMENT.match(signature) is not None
