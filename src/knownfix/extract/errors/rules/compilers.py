"""Compilers and linkers."""
# ruff: noqa: E501  (examples are as long as their tools print them)

from knownfix.extract.errors.rules.rule import LABELLED, Rule
from knownfix.extract.errors.rules.vocabulary import ERROR_LABELS

_POSITION = r"(?::\d+(?::\d+)?(?:: \d+:\d+|[-.][\d.-]+)?:?|\(\d+(?:,\d+)?\) ?:)"

# These also come inside an ImportError and the like, so they go before the languages.
LOADER_RULES = (
    Rule(
        "linker",
        "undefined",
        r"undefined symbol: (?:\w+ for )?[^'\"`\s,]*[\w)]",
        signature="{head}",
        examples=[
            (
                "./shop: symbol lookup error: ./libcart.so: undefined symbol: pay",
                "undefined symbol: pay",
            )
        ],
    ),
    Rule(
        "loader",
        "shared",
        r"(?:error while loading shared libraries: )?(?<![\w.+-])"
        r"(?P<name>[\w.+-]++): cannot open shared object file",
        signature="{name}: cannot open shared object file{rest}",
        examples=[
            (
                "./shop: error while loading shared libraries: libcart.so.1: cannot open shared object file",
                "libcart.so.1: cannot open shared object file",
            )
        ],
    ),
)

RULES = (
    Rule(
        "linker",
        "undefined",
        r"undefined reference to (?:symbol )?[`'\"]?(?P<name>[^'\"`]++(?=['\"`])|[^'\"\s]+)['\"`]?",
        signature="undefined reference to '{name}'",
        examples=[
            (
                "a.c:(.text+0x1a): undefined reference to `vtable for Cart'",
                "undefined reference to 'vtable for Cart'",
            )
        ],
    ),
    Rule(
        "linker",
        "undefined+symbols",
        r"Undefined symbols(?: for architecture \w+)?:",
        signature="undefined symbol: {rest}",
        below=True,
        examples=[
            (
                'Undefined symbols for architecture arm64:\n  "_pay", referenced from:',
                "undefined symbol: '_pay'",
            )
        ],
    ),
    Rule(
        "linker",
        "multiple+definition duplicate+symbol",
        r"multiple definition of [`'][^']+'|duplicate symbol:? \S+",
        signature="{head}",
        examples=[
            (
                "/usr/bin/ld: b.o: multiple definition of `total'; a.o: first defined here",
                "multiple definition of 'total'",
            )
        ],
    ),
    Rule(
        "linker",
        "relocation",
        r"relocation (?:R_\w+ against|truncated to fit)",
        examples=[
            (
                "a.o:(.text+0x9): relocation truncated to fit: R_X86_64_PC32",
                "relocation truncated to fit: R_X86_64_PC32",
            )
        ],
    ),
    Rule(
        "linker",
        "ld",
        r"\bld(?:\.\w+)?: (?:error: )?(?=cannot|library|framework|unknown|unrecog|unable|file)",
        signature="ld: {rest}",
        examples=[("/usr/bin/ld: cannot find -lshelf", "ld: cannot find -lshelf")],
    ),
    Rule(
        "loader",
        "found+version",
        r"version [`']?[A-Za-z_]+[\d._]+' not found",
        signature="{head}",
        examples=[
            (
                "./shop: /lib/libc.so.6: version `GLIBC_2.34' not found (required by ./shop)",
                "version 'GLIBC_2.34' not found",
            )
        ],
    ),
    Rule(
        "loader",
        "loaded+library symbol+found",
        r"Library not loaded: |Symbol not found: ",
        examples=[
            (
                "dyld[77]: Library not loaded: /opt/lib/libcart.dylib",
                "Library not loaded: libcart.dylib",
            )
        ],
    ),
    Rule(
        "rust",
        "error+e",
        r"\berror\[(?P<code>E\d{4})\]: ",
        detail=r"expected .+, found .+",
        examples=[
            (
                "error[E0425]: cannot find value `x` in this scope",
                "error[E0425]: cannot find value 'x' in this scope",
            )
        ],
    ),
    Rule(
        "msvc",
        "error+c error+lnk error+msb error+d error+rc error+u",
        r"\berror (?P<code>(?:C|LNK|MSB|D|RC|U)\d{4}) ?: ",
        examples=[
            (
                "1>a.cpp(4): error C2065: 'x': undeclared identifier",
                "error C2065: 'x': undeclared identifier",
            )
        ],
    ),
    Rule(
        "dotnet",
        "error+cs error+nu error+netsdk error+bc error+fs",
        r"\berror (?P<code>(?:CS|NU|NETSDK|BC|FS)\d{4}): ",
        examples=[
            (
                "Cart.cs(9,3): error CS0103: The name 'x' does not exist [C:\\shop\\shop.csproj]",
                "error CS0103: The name 'x' does not exist",
            )
        ],
    ),
    Rule(
        "compiler",
        "error+LOCATION",
        r"\berror (?P<code>[A-Z]{1,6}\d{3,5}): ",
        examples=[
            (
                "a.ts(3,1): error TS2304: Cannot find name 'shelf'.",
                "error TS2304: Cannot find name 'shelf'",
            )
        ],
    ),
    Rule(
        "compiler",
        "error+COLON",
        rf"{_POSITION} (?P<label>(?:fatal |runtime |syntax )?[Ee]rror) ?:"
        r"(?:(?>(?: \[(?:GHC-|-W)[^\]]*\])+)$| |$)",
        signature="{label}: {rest}",
        below=True,
        detail=r"expected .+,\s+found .+|symbol: +\w+ \S+",
        examples=[
            (
                "a.c:3:5: error: ‘x’ undeclared (first use in this function)",
                "'x' undeclared (first use in this function)",
            ),
            (
                "a.c:1:10: fatal error: zlib.h: No such file or directory",
                "zlib.h: No such file or directory",
            ),
            (
                "a.c:2:7: error: unused variable 'n' [-Werror=unused-variable]",
                "unused variable 'n'",
            ),
            (
                "Cart.java:3: error: cannot find symbol\n  pay();\n  symbol:   method pay()",
                "cannot find symbol: symbol: method pay()",
            ),
            ("src/warning.c:3:1: error: expected ';' after shelf", "expected ';' after shelf"),
            (
                "src/Cart.hs:9:5: error: [GHC-88464]\n    Variable not in scope: shelf",
                "Variable not in scope: shelf",
            ),
        ],
    ),
    Rule(
        "compiler",
        "LOCATION",
        rf"{_POSITION} (?:\S+ )?(?:{ERROR_LABELS})(?: fatale?)? ?(?:: |：)",
        signature="error: {rest}",
        examples=[("a.c:3:5: Fehler: »x« nicht deklariert", "»x« nicht deklariert")],
    ),
    Rule(
        "go",
        "LOCATION+go",
        r"(?<!_test)\.go:\d+(?::\d+)?(?:\[\S+\])?: (?=\S)",
        strength=LABELLED,
        signature="{rest}",
        examples=[("./main.go:7:2: undefined: shelve", "undefined: shelve")],
    ),
    Rule(
        "cython",
        "pyx pxd pxi",
        r"\.(?:pyx|pxd|pxi):\d+:\d+: (?=\S)",
        signature="{rest}",
        examples=[
            (
                "cart.pyx:4:8: undeclared name not builtin: shelf",
                "undeclared name not builtin: shelf",
            )
        ],
    ),
    Rule(
        "jvm",
        "kt kts",
        r"^e: \S+\.kts?:(?: \(\d+, \d+\):|\d+:\d+) ",
        signature="{rest}",
        examples=[
            ("e: /app/Cart.kt: (9, 5): Unresolved reference: shelf", "Unresolved reference: shelf")
        ],
    ),
    Rule(
        "jvm",
        "error+compiling error+macroexpanding error+reading error+execution",
        r"^(?:Syntax|Execution) error .*\bat \S* ?\(\S+:\d+\)\.$",
        heading=True,
        examples=[
            (
                "Syntax error compiling at (cart.clj:9:5).\nNo such var: shop/top",
                "No such var: shop/top",
            )
        ],
    ),  # Clojure
)
