"""Compilers and linkers."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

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
        r"undefined reference to (?:symbol )?[`'\"]?(?P<name>[^'\"`]+(?=['\"`])|[^'\"\s]+)['\"`]?",
        signature="undefined reference to '{name}'",
    ),
    Rule(
        "linker",
        "undefined",
        r"Undefined symbols(?: for architecture \w+)?:",
        signature="undefined symbol: {rest}",
        below=True,
    ),
    Rule(
        "linker",
        "multiple duplicate",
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
    Rule("loader", "version", r"version [`'][A-Za-z_]+[\d._]+' not found", signature="{head}"),
    Rule("loader", "loaded symbol", r"Library not loaded: |Symbol not found: "),
    Rule(
        "rust",
        "error",
        r"\berror\[(?P<code>E\d{4})\]: ",
        detail=r"expected .+, found .+",
    ),
    Rule("msvc", "error", r"\berror (?P<code>(?:C|LNK|MSB|D|RC|U)\d{4}) ?: "),
    Rule("dotnet", "error", r"\berror (?P<code>(?:CS|NU|NETSDK|BC|FS)\d{4}): "),
    Rule("compiler", "error", r"\berror (?P<code>[A-Z]{1,6}\d{3,5}): "),
    Rule(
        "compiler",
        "error",
        rf"{_POSITION} (?P<label>(?:fatal |runtime |syntax )?[Ee]rror) ?:(?: |$)",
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
        "LOCATION",
        r"(?<!_test)\.go:\d+(?::\d+)?(?:\[\S+\])?: (?=\S)",
        weight=LABELLED,
        signature="{rest}",
    ),
    Rule("cython", "LOCATION", r"\.(?:pyx|pxd|pxi):\d+:\d+: (?=\S)", signature="{rest}"),
    Rule("lint", "error ✖", r"^\d+:\d+\s+(?:error|✖)\s+", weight=LABELLED, signature="{rest}"),
    Rule(
        "lint",
        "LOCATION",
        r"^\S+\.py:\d+:\d+: (?=(?P<code>[EF]\d{3,4}):? )",
        weight=SYMPTOM,
        signature="{rest}",
    ),
)
