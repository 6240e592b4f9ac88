"""Recognise lines that mention errors but are none: warnings, source code, reports and talk."""

from collections.abc import Sequence

from knownfix.extract.errors.context import is_frame
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.rule import Rule
from knownfix.extract.errors.rules.vocabulary import is_grave

# A measurement ("mean error: 0.03"), or the file that errors are written to.
_VALUE = r"(?:-?\d+\.\d+(?:e[-+]?\d+)?(?:%|$| on \d|,? \w+[:=])|/[\w./-]+$)"
_WARNING = Pattern(r"(?i)warn(?:ing)?\b(?![./\\-]\w| generated)", r"^W(?::|\d{4}) ")
_ASIDE = Pattern(
    r"(?i)^\W*+(?:\w++ )??(?:\S*[^\sa-z] ){0,3}?\W*+"
    r"(?:note|help|hint|info|debug|notice|trace)\b[:\] ]",
    # A probe may well fail.
    r"^(?:(?:\(\d+/\d+\) )?checking|-- (?:looking|performing|check|could not find))",
    r"^(?-i:Run|See|Try|Re-?run) (?!fail)",  # advice
    r"^npm (?:error|err!) ",  # before every line that it prints, once it has failed
    r"^(?:ok |\?\s|pass|[✓✔√]|\[\+\]|=== run|--- (?:pass|skip))",
    r"(?:\.\.\.|:) ?(?:ok|yes|no|passed|skipped|ignored)$",
    r"warnings being treated|\(ignored\)|deprecated|ignoring|skipping|retrying",
    r"[,;.] (?:falling back|defaulting to|omitting|disabling|continuing|proceeding|not \w+ing "
    r"|using .{1,60} instead)",  # the program says how it copes
    rf"\berror(?: (?:detector|output)\W*$|: +{_VALUE})",
    r"\bsuccess(?:ful|fully)?\b",
    r"\b(?:0|no|zero|without) (?:\w+ )?(?:error|fail)",
    r"(?:errors?|failed|failures?)(?:\(s\))? ?[:=] ?0\b",
)
# What stands before a label that is only mentioned.
_MENTION = Pattern(
    r"\b(?:raise|throws?|except|catch|class|case|new|let|var|val|const|pub|mut|def|fn|if|elif"
    r"|return|echo|grep) (?:-\w+ )?[\"'(]*$",
    r"^(?:except|def|fn|pub|func|if|elif|assert|echo|printf?) ",
    r"\w\((?:\w+, ?)?[rfb]?[\"']|[=+,] ?[rfb]?\"$|<< ?\"",  # in a string
    r"[({](?:[^({]*,)? ?$",  # a field or a parameter
    r"^\d+ *\| ",  # a source line under a diagnostic
    r"^(?://|/\*|\* @)(?!.*:\d)|^:raises|^\+?\s*#(?!#|.*:\d) ?(?:\S+ ){2}",  # in a comment
    r"^(?:[✓✔√]|\[\+\]|ok \d|(?:--- )?PASS|=== RUN)",  # in the name of a test that passed
)
# Reporters put what the compiler said in a comment, beside the line that it said it of.
_PASTED_IN_A_COMMENT = Pattern(r"//[~^ ]*(?:\S+:\d+: (?:[\d:]+ )?|Fatal )?error: \S+ \S+ \S")
# What stands after a bare label and is no message.
_NO_MESSAGE = Pattern(
    r"#\d+ |See http|[-=]{5}|\d+, \w+: \d",  # frames, advice, rulers and counts
    r"(?:[Ww]hen |[Ii]f )?(?:I|it|we) ",  # the writer's own account
    _VALUE,
    r"function ?\(.*\{|\(.*\) ?=>|[\w.:<>&\[\]|? ]{1,40}[,;{]$",
    r"(?:null|nil|None|false|true|undefined|0|pass|\[\]|\{\}|\"\"|''),?$",
)
# Notes and advice that tools print in the shape of an error, and what loggers pass on as one.
_REMARK = Pattern(
    r"(?i:(?:previous|other|originally) (?:implicit )?de(?:clar|fin)\w+|(?:first )?de\w+ here)\b",
    r"\(Each undeclared|for each function it appears|within this context|at this point in file",
    r"\s*(?:recursively )?(?:required|instantiated) (?:from|by)\b",
    r"(?:can inline|inlining call to|leaking param|moved to heap)\b",
    r".{0,200} (?:does not escape|escapes to heap)$",
    r"(?:\S+ ){0,2}(?:[A-Z]\w*Warning|(?i:warning))[:!] |note: |\[[IWD] \d",
    r"(?:-> )?\[Help \d|(?:To see|Re-run|Please refer to|For more information|After correcting) ",
    r"(?:Compile|Build|Run) with |For debugging|\s*(?:\S+: +)?@ +0x",
    r"mvn <\w+> -rf ",
    r"(?:func|type) .*\{$|//",  # a line that grep found
    r"\s*+(?:File \".*, line \d|Traceback \(most recent call last\):?$|raise \w|self\.\w+[.(])",
)
_CODE_LINE = Pattern(
    r"^(?:[$%+#@}{<|]|/[/*]|\*/|\d+ *\||\w+ = |\S+ \$ |\S+[$#] )",
    r"^(?:at \S|File \"|\d+: +\S+::|frame #|@ +0x|Crashed Thread|Exception Codes)",
    r"^\w+: <\w+ .*>$",  # an object, printed
    r"  \| [^|]*+\| [^|]*+\||^\w++(?:  ++\w++){2,}$|Std\. Error",  # a table
    r"^(?=[a-f]*\d)[\da-f]{7,12} [A-Z(]",  # a commit in a list
    r"\((?:Unknown Source|Native Method)\)|PC: @ +0x",  # a frame
    r"^(?:if|else|elif|for|while|return|raise|throw|try|catch|except|def|fn|func|pub|impl|use|let"
    r"|var|type|class|import|from|static|const|void|int|struct|extern|assert|echo|print|case"
    r"|match)\b(?!=)",
    r"^(?![A-Z][a-z]* (?:\w+ ){5}).*,$",  # but a wrapped sentence may end so
    r"[{;(\\]$| (?:[:=!+]=|&&|\|\||=>|//) |; *//|\*/|^(?:[\w.:>!-]+|[a-z]+_\w+ )\(.*\)$",
    r"^[^\"']*[\w!]\((?:[^\"()]*, )?\".*\".*\)\W*$|^\"[^\"]*\"(?:,|\)*$)|^\w+, \w+ :?= ",  # strings
    r"\bfunc?\(|\bfn \w+\(|^\w+\(.*\) \w+$|\w<\w+>$",  # a declaration
    r" -[A-Za-z-]\S* -[A-Za-z-]",  # a command with its options
)
# Too little to be a message: a word, "commit: unknown", a title or an aside.
_FIELD = Pattern(r"(?:\S+: +)?\S+$|[=*_-]+ \w+ [=*_-]+$|\([^()]*\)$")
_STATEMENT = Pattern(r"import [\w.]+;?$|[\w.]+!?\(\".*\"\);?$")
_TALK = Pattern(
    r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur|[Tt]hanks?|anyone|maybe|[Hh]owever|seems?|think|[Ii]t's"
    r"|[Tt]his (?:is|error|issue))\b(?![/.]\w)",
    r"^(?!.*[Dd](?:id|o) you).*\?(?:$| [A-Z])|^[^.,]*\bmight be\b|the error: it ",
)
_TWO_WORDS = Pattern(r"[^\W\d]{2}\S* .*\w|[^\x00-\x7f]{4}")
_CHAINED = Pattern(r"The above exception|During handling of|\.\.\. \d+ (?:more|common)")
_ACTIVITY = Pattern(
    r"[A-Z][a-z]+ing [a-z](?!.* (?:should|must|is) )|.*\bmight be\b"
)  # "Dumping the input", or advice
_FAILURE = Pattern(r"(?i)\b(?:fail|error|cannot|unable|could not)")
_PASS_ON_ANY_TEXT = frozenset({"compiler", "go", "cython", "other", "test"})

# A key has a capital or a space, which the name of a program that complains has not.
_ROW = Pattern(r"\s*+(?=[^:=]*(?:[A-Z ]|==\d))(?P<key>[^:='\"/]{2,120}+)(?::(?:\s|$)|=)")
_HOLD_A_MESSAGE = ("reason", "cause", "message", "description", "details", "problem", "warning")
_REPORT_REACH = 5  # lines on either side
_FEWEST_KEYS = 4
_LONGEST_VALUE = 4  # words, of a value that stands on a line of its own
_SHORTEST_SENTENCE = 7  # words, of a value that is a message after all


def is_lookalike(rule: Rule, line: str, start: int, rest: str) -> bool:
    """Whether a line that fits a rule from `start`, with `rest` after the head, is no error."""
    lead = line[:start]
    if lead and (_WARNING.search(lead) or _MENTION.search(lead)):
        return not _PASTED_IN_A_COMMENT.search(line)
    if rule.kind in _PASS_ON_ANY_TEXT and _REMARK.match(rest):
        return True
    if _STATEMENT.match(line):
        return True
    if rule.is_sure or rule.is_summary or rule.crash or rule.heading:
        return rule.kind == "other" and _NO_MESSAGE.match(rest) is not None
    if rule.is_guess and _FIELD.match(line):
        return True
    return not is_tools_complaint(line)


def is_tools_complaint(line: str) -> bool:
    """Whether a line with words of trouble is neither source code, nor talk, nor a warning."""
    return not (_CODE_LINE.search(line) or _TALK.search(line) or is_harmless(line))


def opens_a_record(message: str) -> bool:
    """Whether what a logger passes on as an error is a message, and no frame, note or ruler."""
    message = message.strip()
    return (
        _TWO_WORDS.search(message) is not None
        and not (_CODE_LINE.match(message) or is_frame(message) or _CHAINED.match(message))
        and not (_ASIDE.search(message) and not _FAILURE.search(message))
        and not (_ACTIVITY.match(message) and not is_grave(message))
    )


def is_harmless(line: str) -> bool:
    """Whether a line calls itself a warning, a note or a success."""
    return bool(_WARNING.search(line) or _ASIDE.search(line))


def is_in_report(lines: Sequence[str], row: int) -> bool:
    """Whether the line stands among rows with various keys. A row or a short value needs fewer."""
    around = lines[max(row - _REPORT_REACH, 0) : row + _REPORT_REACH + 1]
    around = [line for line in around if ":" in line or "=" in line]
    if len(around) < _FEWEST_KEYS:
        return False
    line = lines[row]
    if line.endswith(".") and line.partition(": ")[2].count(" ") >= _SHORTEST_SENTENCE - 1:
        return False
    is_row = _key(line) or (": " not in line and len(line.split()) <= _LONGEST_VALUE)
    fewest = _FEWEST_KEYS if is_row else 2 * _FEWEST_KEYS
    return len(around) >= fewest and len({*map(_key, around)} - {""}) >= fewest


def _key(line: str) -> str:
    """A key that complains ("Failed to open: x") is the head of a message."""
    key = found["key"].rstrip() if (found := _ROW.match(line[:200])) else ""
    return "" if not key or is_grave(key) or key.lower().endswith(_HOLD_A_MESSAGE) else key
