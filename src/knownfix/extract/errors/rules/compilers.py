"""Compilers and linkers."""

from knownfix.extract.errors.rule import LABELLED, Rule

_POSITION = r"(?::\d+(?::\d+)?(?:: \d+:\d+|[-.][\d.-]+)?:?|\(\d+(?:,\d+)?\) ?:)"

# These also come inside an ImportError and the like, so they go before the languages.
LOADER_RULES = (
    Rule(
        "linker",
        "undefined",
        r"undefined symbol: (?:\w+ for )?[^'\"`\s,]*[\w)]",
        signature="{head}",
    ),
    Rule(
        "loader",
        "shared",
        r"(?:error while loading shared libraries: )?(?<![\w.+-])"
        r"(?P<name>[\w.+-]++): cannot open shared object file",
        signature="{name}: cannot open shared object file{rest}",
    ),
)

RULES = (
    Rule(
        "linker",
        "undefined",
        r"undefined reference to (?:symbol )?[`'\"]?(?P<name>[^'\"`]++(?=['\"`])|[^'\"\s]+)['\"`]?",
        signature="undefined reference to '{name}'",
    ),
    Rule(
        "linker",
        "undefined+symbols",
        r"Undefined symbols(?: for architecture \w+)?:",
        signature="undefined symbol: {rest}",
        below=True,
    ),
    Rule(
        "linker",
        "multiple+definition duplicate+symbol",
        r"multiple definition of [`'][^']+'|duplicate symbol:? \S+",
        signature="{head}",
    ),
    Rule("linker", "relocation", r"relocation (?:R_\w+ against|truncated to fit)"),
    Rule(
        "linker",
        "ld",
        r"\bld(?:\.\w+)?: (?:error: )?(?=cannot|library|framework|unknown|unrecog|unable|file)",
        signature="ld: {rest}",
    ),
    Rule(
        "loader", "found+version", r"version [`']?[A-Za-z_]+[\d._]+' not found", signature="{head}"
    ),
    Rule("loader", "loaded+library symbol+found", r"Library not loaded: |Symbol not found: "),
    Rule(
        "rust",
        "error+e",
        r"\berror\[(?P<code>E\d{4})\]: ",
        detail=r"expected .+, found .+",
    ),
    Rule(
        "msvc",
        "error+c error+lnk error+msb error+d error+rc error+u",
        r"\berror (?P<code>(?:C|LNK|MSB|D|RC|U)\d{4}) ?: ",
    ),
    Rule(
        "dotnet",
        "error+cs error+nu error+netsdk error+bc error+fs",
        r"\berror (?P<code>(?:CS|NU|NETSDK|BC|FS)\d{4}): ",
    ),
    Rule("compiler", "error+LOCATION", r"\berror (?P<code>[A-Z]{1,6}\d{3,5}): "),
    Rule(
        "compiler",
        "error+COLON",
        rf"{_POSITION} (?P<label>(?:fatal |runtime |syntax )?[Ee]rror) ?:"
        r"(?:(?: \[(?:GHC-|-W)[^\]]*\])++$| |$)",
        signature="{label}: {rest}",
        below=True,
        detail=r"expected .+,\s+found .+|symbol: +\w+ \S+",
    ),
    Rule(
        "compiler",
        "error",
        rf"^\[(?i:error)\] \S+(?:{_POSITION}|:\[\d+,\d+\]) ",
        signature="error: {rest}",
        detail=r"symbol: +\w+ \S+",
    ),
    Rule(
        "go",
        "LOCATION+go",
        r"(?<!_test)\.go:\d+(?::\d+)?(?:\[\S+\])?: (?=\S)",
        weight=LABELLED,
        signature="{rest}",
    ),
    Rule("cython", "pyx pxd pxi", r"\.(?:pyx|pxd|pxi):\d+:\d+: (?=\S)", signature="{rest}"),
    Rule("haskell", "hs lhs", r"^\S+\.l?hs:[\d:(),-]+:$", signature="{rest}", below=True),
    Rule("jvm", "kt kts", r"^e: \S+\.kts?:(?: \(\d+, \d+\):|\d+:\d+) ", signature="{rest}"),
    Rule(
        "jvm",
        "error+compiling error+macroexpanding error+reading error+execution",
        r"^(?:Syntax|Execution) error .*\bat \S* ?\(\S+:\d+\)\.$",
        heading=True,
    ),  # Clojure
    Rule(
        "erlang",
        "erl hrl",
        r"^\S+\.[eh]rl:\d+(?::\d+)?: (?!Warning)(?=\S)",
        weight=LABELLED + 1,
        signature="{rest}",
    ),
    Rule("compiler", "❌", r"^❌ +(?=\S+:\d+:\d+: )\S+ ", signature="{rest}"),  # xcpretty
)
