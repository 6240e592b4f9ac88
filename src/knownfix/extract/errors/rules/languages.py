"""Exceptions and run-time errors of programming languages."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

_START = r"(?<![\w.$:/-])"
_THROWN = r"(?:[A-Z][\w$]*)?(?:Error|Exception)"
_JVM_ROOTS = (
    "java",
    "javax",
    "jakarta",
    "org",
    "com",
    "net",
    "io",
    "sun",
    "scala",
    "kotlin",
    "android",
)

RULES = (
    Rule(
        "ruby",
        "rb",
        r"\.rb:\d+:in [`'][^']*': (?P<text>.+) \((?P<name>[A-Z][\w:]+)\)$",
        signature="{name}: {text}",
    ),
    Rule(
        "ruby",
        "error+COLON exception+COLON",
        rf"{_START}(?:[A-Z]\w*::)+{_THROWN}(?:: |:$)",
        below=True,
    ),
    Rule(
        "dotnet",
        "exception+system exception+microsoft",
        rf"{_START}(?:System|Microsoft)\.(?:\w+\.)*\w*Exception(?: \(\w+\))?(?:: |$)",
    ),
    Rule(
        "jvm",
        " ".join(f"exception+{root} error+{root}" for root in _JVM_ROOTS),
        rf"{_START}(?:{'|'.join(_JVM_ROOTS)})\."
        rf"(?:[\w$]+\.)*{_THROWN}(?::(?: |$)|$)",
    ),
    Rule(
        "jvm",
        "exception+thread",
        r"^Exception in thread \"[^\"]*\" (?=\w+\.\w)",
        signature="{rest}",
    ),
    Rule("node", "error+err", rf"{_START}{_THROWN} \[(?P<code>[A-Z_]+)\]: "),
    Rule(
        "node",
        "error+COLON",
        r"Error: (?<![\w.$:/-]Error: )(?=Cannot find module|(?:\w+ )?(?P<code>E[A-Z]{4,})\b)",
    ),
    Rule(
        "elixir",
        "error mix exit",
        r"^\*\* \((?P<name>[A-Z][\w.]+|exit)\) ",
        signature="{name}: {rest}",
    ),
    Rule(
        "python",
        "named+module",
        r"(?:(?:ModuleNotFound|Import)Error: )?No module named ['\"`]?(?P<name>\w+(?:\.\w+)*)'?",
        signature="ModuleNotFoundError: No module named '{name}'",
    ),
    # Python, JavaScript and others print this alike; their frames tell them apart.
    Rule(
        "python",
        "error+COLON exception+COLON",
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
        "error+in",
        r"\bError in (?P<call>[\w.:$]+|[`'][^`']+[`'])(?:\(.*?)? ?:(?: |$)",
        signature="Error: {rest}",
        below=True,
    ),
    Rule(
        "ruby",
        "aborted",
        r"^(?:rake|rails) aborted!$",
        weight=LABELLED,
        heading=True,
    ),
    Rule(
        "lua", "lua+LOCATION", r"\.lua(?:\"\])?:\d+: (?!in )", weight=LABELLED, signature="{rest}"
    ),
    Rule("perl", "inc+locate", r"Can't locate \S+ in @INC", signature="{head}"),
    Rule(
        "perl",
        "line+pl line+pm line+t",
        r"^(?=(?:[A-Z]|syntax error).* at \S+\.(?:p[lm]|t|PL) line \d+(?:\.$|, (?:near|<)))",
        weight=SYMPTOM,
    ),
    Rule("php", "php+error", r"PHP (?:Fatal|Parse) error: +"),
    Rule(
        "php",
        "exception php+line",
        r"^\[(?:\w+\\)*\w*Exception\]$|^In \S+\.php line \d+:$",
        heading=True,
    ),  # Symfony's console
    Rule(
        "erlang",
        "exception+error exception+exit exception+throw terminating+boot",
        r"^\*\* exception (?:error|exit|throw): |^\{\"init terminating in do_boot\",",
    ),
    Rule(
        "vim",
        "e+LOCATION",
        r"(?:^|Vim(?:\(\w+\))?:)(?=(?P<code>E\d{2,4}): [A-Z])",
        signature="{rest}",
    ),
    Rule(
        "emacs",
        "void+symbol load+cannot wrong+argument",
        r"(?:^|(?<=: ))(?=Symbol's (?:function definition|value as variable) is void"
        r"|Cannot open load file|Wrong type argument: )",
    ),
)
