"""Lines that speak of errors without being one: warnings, source code, counts and talk."""

from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import LABELLED, Rule

_WARNING = Pattern(r"(?i)warn(?:ing)?\b(?! generated)|^W: |^W\d{4} |\bdeprecat")
_ASIDE = Pattern(
    r"(?i)^\W*(?:\S+ ){0,3}?\W*(?:note|help|hint|info|debug|notice|trace)\b[:\] ]"
    r"|^(?:checking|-- (?:looking|performing|check|could not find)|ok |pass|[✓✔√]|\[\+\]|=== run|--- (?:pass|skip))"
    r"|(?:\.\.\.|:) ?(?:ok|yes|no|passed|skipped|ignored)$|\(ignored\)|\bsuccess(?:ful|fully)?\b(?<!not run successfully)|ignoring|skipping|retrying"
    r"|\b(?:0|no|zero|without) (?:\w+ )?(?:error|fail)|(?:errors?|failed|failures?)(?:\(s\))? ?[:=] ?0\b"
)
# What stands before a label when the line is a program, not its output.
_CODE_BEFORE = Pattern(
    r"\b(?:raise|throw|throws|except|catch|class|case|new|let|var|val|const|pub|mut|def|fn|if|elif|return|echo|grep)"
    r" (?:-\w+ )?[\"'(]*$|^(?:except|def|fn|pub|func|if|elif|assert|echo|printf?) |\w\((?:\w+, ?)?[rfb]?[\"']|[=+,] ?[rfb]?\"$|<< ?\""
    r"|[({,] ?$|^\d+ *\| |^(?:[✓✔√]|\[\+\]|ok \d|(?:--- )?PASS|=== RUN)|^(?://|/\*|\* @)(?!.*:\d)|^:raises|^\+?\s*#(?!#|.*:\d) ?(?:\w+ ){2}"
)
_NO_MESSAGE = Pattern(
    r"(?:#\d+ |See http|[-=]{5}|\d+, \w+: \d|function ?\(.*\{|\(.*\) ?=>|[\w.:<>&\[\]|? ]{1,40}[,;{]$|(?:null|nil|None|false|true|undefined|0|pass|\[\]|\{\}|\"\"|''),?$)"
)
_CODE_LINE = Pattern(
    r"^(?:[$%+#*@}{<|/]\W|[$%+#@}{<|]|\d+ *\||\w+ = |\S+ \$ |\S+[$#] |at \S|File \"|\d+: +\S+::"
    r"|(?:if|else|elif|for|while|return|raise|throw|try|catch|except|def|fn|func|pub|impl|use|let|var|type|class|import"
    r"|from|static|const|void|int|struct|extern|assert|echo|print|case|match)\b)"
    r"|[{;(,\\]$| (?:[:=!+]=|&&|\|\|) |^[\w.:>!-]+\(.*\)$| -[A-Za-z-]\S* -[A-Za-z-]"
)
_TALK = Pattern(
    r"\b(?:I|[Mm]y|me|[Ww]e|[Oo]ur|[Tt]hanks?|anyone|maybe|[Hh]owever|seems?|think|[Ii]t's|[Tt]his (?:is|error|issue))\b(?![/.]\w)|\?$"
)


def is_lookalike(rule: Rule, line: str, start: int, rest: str) -> bool:
    """Whether a line that fits a rule from `start`, with `rest` after the head, is no error."""
    if start and (_WARNING.search(line[:start]) or _CODE_BEFORE.search(line[:start])):
        return True
    if rule.weight >= LABELLED or rule.is_summary or rule.crash:
        return rule.below and rule.kind != "compiler" and _NO_MESSAGE.match(rest) is not None
    if rule.is_guess and " " not in line:
        return True
    return bool(_CODE_LINE.search(line) or _TALK.search(line)) or is_harmless(line)


def is_harmless(line: str) -> bool:
    """Whether a line calls itself a warning, a note or a success."""
    return bool(_WARNING.search(line) or _ASIDE.search(line))
