"""Recognise lines that mention errors but are none: warnings, source code, reports and talk."""

from collections.abc import Sequence

from knownfix.extract.errors.context import is_frame
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.rule import Rule
from knownfix.extract.errors.rules.vocabulary import has_trouble, is_grave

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
    r"^Exception ignored (?:in|on|while)\b",
    r"^(?:ok |\?\s|pass|[✓✔√]|\[\+\]|=== run|--- (?:pass|skip))",
    r"(?:\.\.\.|:) *+(?:ok|yes|no|done|passed|skipped|ignored)$",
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
    r"^(?:[$%+#@}{<|]|/[/*]|\*/|\d+ *\||\d+(?:\t|  )|\w+ = |\S+ \$ |\S+[$#] )",
    r"^(?:at \S|File \"|\d+: +\S+::|frame #|@ +0x|Crashed Thread|Exception Codes)",
    r"^\w+: <\w+ .*>$",  # an object, printed
    r"  \| [^|]*+\| [^|]*+\||^\w++(?:  ++\w++){2,}$|Std\. Error",  # a table
    r"^(?=[a-f]*\d)[\da-f]{7,12} [A-Z(]",  # a commit in a list
    r"\((?:Unknown Source|Native Method)\)|PC: @ +0x",  # a frame
    r"^(?:if|else|elif|for|while|return|raise|throw|try|catch|except|def|fn|func|pub|impl|use|let"
    r"|var|type|class|import|from|static|const|void|int|struct|extern|assert|echo|print|case"
    r"|match)\b(?!=)",
    r"^(?![A-Z][a-z]* (?:\w+ ){5}).*,$",  # but a wrapped sentence may end so
    r"[{;(\\]$| (?:[:=!+]=|&&|\|\||=>|//|<<) |; *//|\*/|^(?:[\w.:>!-]+|[a-z]+_\w+ )\(.*\)$",
    r"^[^\"']*[\w!]\((?:[^\"()]*, )?\".*\".*\)\W*$|^\"[^\"]*\"(?:,|\)*$)|^\w+, \w+ :?= ",  # strings
    r"\bfunc?\(|\bfn \w+\(|^\w+\(.*\) \w+$|\w<\w+>$",  # a declaration
    r" -[A-Za-z-]\S* -[A-Za-z-]",  # a command with its options
)
# Too little to be a message: a word, "commit: unknown", a title or an aside.
_FIELD = Pattern(r"(?:\S+: +)?\S+$|[=*_-]+ \w+ [=*_-]+$|\([^()]*\)$")
_STATEMENT = Pattern(r"import [\w.]+;?$|[\w.]+!?\(\".*\"\);?$")
_TALK = Pattern(
    r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur|[Tt]hanks?|anyone|maybe|[Hh]owever|seems?|think|[Ii]t's"
    r"|(?<!--)[Tt]his (?:is|error|issue))\b(?![/.]\w)",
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
_FIELD_KEY = Pattern(r"\s*+(?=[^:=]*(?:[A-Z ]|==\d))(?P<key>[^:='\"/]{2,120}+)(?::(?:\s|$)|=)")
_HOLD_A_MESSAGE = ("reason", "cause", "message", "description", "details", "problem", "warning")
# A key, and a short value after a gap, a row of dots, a colon or an equals sign.
_ROW = Pattern(
    r"\s*+(?P<key>\S.{0,80}?)(?:(?<![.:!])(?:  |\t| ?\.{4})[\s.:=]*+(?:\S++ *+){1,6}"
    r"|(?::| =) ++(?:[^\s:]++ *+){1,3})$"
)
_OPTION = Pattern(r"\s{0,12}--?[A-Za-z][\w-]*+(?:[ ,=\[].{0,60}?)?(?:  |\t|$)")
_SETTING = Pattern(r"(?:\S+: +)?(?P<key>(?:[\w./-]++ ++){1,3})= ")
_SHORT_ASIDE = Pattern(r"\(\w+(?: \w+)?\)")
_HELP_REACH = 5  # lines on either side of an option
_COPES = Pattern(
    r"[,;] (?:falling back|(?:us|load|try|retry|default|continu|assum|creat|build|switch)ing\b)",
    r"[,;:] (?i:ignor(?:ed|ing)|skipp(?:ed|ing))\.?$",
)
_GOES_ON = Pattern(
    r"(?:\S+: )?(?:(?:Defaulting|Falling back) to|Continuing|Ignore (?:the )?above) "
)
_IGNORED = Pattern(
    r"(?i)(?<![\w/.-])(?:ignor(?:ed?|ing)|skip(?:ped|ping)?|retrying|will (?:retry|try again)"
    r"|optional|falling back|continuing|non-?fatal|harmless)\b(?![/.'=-]\w)"
)
# Something that people seldom put into a sentence of their own.
_MACHINE_MADE = Pattern(
    r"[_/\\\[(=]|\w:[ \d]\S|\w\.\w|(?<!\w)['\"`]|\.\.\.|[a-z][A-Z]|[A-Z]{3} [A-Z]{3}|FAILED|0x\w",
    r"^\W*(?:Can(?:not|'t)|Could(?: not|n't)|Unable to|Failed to) ",
    r"^(?:\S+ ){1,4}(?:failed|denied|refused)[.!]$|(?i:\bpid \d)|^There are not? ",
)


def is_lookalike(rule: Rule, line: str, start: int, rest: str) -> bool:
    """Whether a line that fits a rule from `start`, with `rest` after the head, is no error."""
    lead = line[:start]
    if lead and (_WARNING.search(lead) or _MENTION.search(lead)):
        return not _PASTED_IN_A_COMMENT.search(line)
    if rule.kind in _PASS_ON_ANY_TEXT and _REMARK.match(rest):
        return True
    if _STATEMENT.match(line) or (rule.kind == "other" and "Traceback (most" in rest):
        return True
    if rule.is_sure or rule.is_summary or rule.crash or rule.heading:
        return rule.kind == "other" and _NO_MESSAGE.match(rest) is not None
    if rule.is_guess and (_FIELD.match(line) or _has_trouble_only_in_a_value(line)):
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


def is_machine_made(line: str) -> bool:
    return _MACHINE_MADE.search(line) is not None


def share_of_fields(lines: Sequence[str]) -> float:
    """How many of the lines are `key: value`, each with a key of its own, from 0 to 1."""
    keys = {found["key"] for line in lines if (found := _FIELD_KEY.match(line[:200]))}
    return len(keys) / (len(lines) + 2)


def says_it_was_ignored(text: str) -> bool:
    """Whether the program says that it ignored, skipped or retried what failed."""
    return bool(_IGNORED.search(text) and not _TALK.search(text))


def says_how_it_copes(line: str, below: str) -> bool:
    """As in "no cache found, building a new one", on its own line or the next."""
    return bool(_COPES.search(line) or _GOES_ON.match(below))


def is_in_report(lines: Sequence[str], row: int, rule: Rule) -> bool:
    """Whether a line with no error label is part of a table, a list of settings or a help text."""
    if rule.kind not in ("other", "system", "shell") or (rule.is_sure and rule.kind != "shell"):
        return False
    if rule.is_guess and lines[row].startswith((" ", "\t", "-")):
        around = lines[max(row - _HELP_REACH, 0) : row + _HELP_REACH + 1]
        if any(_OPTION.match(line[:200]) for line in around):
            return True
    return not rule.heading and _is_row(lines, row)


def _is_row(lines: Sequence[str], row: int) -> bool:
    """Whether the line and two of its neighbours are rows, each with a key of its own."""
    own = _ROW.match(lines[row][:200])
    if not (own and _is_key(own["key"])):
        return False
    rows = [_ROW.match(line[:200]) for line in lines[max(row - 2, 0) : row + 3]]
    return len({found["key"] for found in rows if found and _is_key(found["key"])}) > 2


def _is_key(text: str) -> bool:
    """What complains ("Failed to open: x") is the head of a message."""
    return not (is_grave(text) or text.lower().endswith(_HOLD_A_MESSAGE))


def _has_trouble_only_in_a_value(line: str) -> bool:
    """As in "scaling = unknown" and "build 17 (unknown)"."""
    if setting := _SETTING.match(line):
        return _is_key(setting["key"].rstrip())
    return "(" in line and has_trouble(line) and not has_trouble(_SHORT_ASIDE.sub("", line))
