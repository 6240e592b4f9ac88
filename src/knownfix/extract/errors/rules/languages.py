"""Exceptions and run-time errors of programming languages."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

_START = r"(?<![\w.$:/-])"
_THROWN = r"(?:[A-Z][\w$]*)?(?:Error|Exception)"

RULES = (
    Rule(
        "ruby",
        "rb",
        r"\.rb:\d+:in [`'][^']*': (?P<text>.+) \((?P<name>[A-Z][\w:]+)\)$",
        signature="{name}: {text}",
    ),
    Rule("ruby", "error exception", rf"{_START}(?:[A-Z]\w*::)+{_THROWN}(?:: |:$)", below=True),
    Rule(
        "dotnet",
        "exception",
        rf"{_START}(?:System|Microsoft)\.(?:\w+\.)*\w*Exception(?: \(\w+\))?(?:: |$)",
    ),
    Rule(
        "jvm",
        "error exception",
        rf"{_START}(?:javax?|jakarta|org|com|net|io|sun|scala|kotlin|android)\."
        rf"(?:[\w$]+\.)*{_THROWN}(?::(?: |$)|$)",
    ),
    Rule("node", "error", rf"{_START}{_THROWN} \[(?P<code>[A-Z_]+)\]: "),
    Rule(
        "node", "error", rf"{_START}Error: (?=Cannot find module|(?:\w+ )?(?P<code>E[A-Z]{{4,}})\b)"
    ),
    Rule("elixir", "error mix", r"^\*\* \((?P<name>[A-Z][\w.]+)\) ", signature="{name}: {rest}"),
    Rule(
        "python",
        "named",
        r"(?:(?:ModuleNotFound|Import)Error: )?No module named ['\"`]?(?P<name>\w+(?:\.\w+)*)'?",
        signature="ModuleNotFoundError: No module named '{name}'",
    ),
    # Python, JavaScript and others print this alike; their frames tell them apart.
    Rule(
        "python",
        "error exception",
        rf"{_START}(?:\w+\.)*(?:_?[A-Z]\w*(?:Error|Exception|NotFound|NotExist)|Exception|(?<=\w\.)\w*[Ee]rror)"
        r"(?::(?: (?:\[(?P<code>(?:Errno|WinError) -?\d+)\])?|$))",
        below=True,
    ),
    Rule(
        "python",
        "error keyboardinterrupt stopiteration",
        r"^(?:E +)?(?P<name>(?:\w+\.)*[A-Z]\w+Error|KeyboardInterrupt|StopIteration)$",
        weight=LABELLED,
        signature="{name}",
    ),
    Rule(
        "r",
        "error",
        r"\bError in (?P<call>[\w.:$]+|[`'][^`']+[`'])(?:\(.*?)? ?:(?: |$)",
        signature="Error: {rest}",
        below=True,
    ),
    Rule(
        "ruby",
        "aborted",
        r"^(?:rake|rails) aborted!$",
        weight=LABELLED,
        signature="{rest}",
        below=True,
    ),
    Rule("lua", "lua", r"\.lua(?:\"\])?:\d+: (?!in )", weight=LABELLED, signature="{rest}"),
    Rule("perl", "line", r"^(?=[A-Z].* at \S+\.(?:p[lm]|t) line \d+\.$)", weight=SYMPTOM),
    Rule("php", "php", r"PHP (?:Fatal|Parse) error: +"),
)
