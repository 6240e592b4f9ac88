"""Exceptions and run-time errors of programming languages."""

from knownfix.extract.errors.rules.rule import LABELLED, SYMPTOM, Rule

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
        examples=[
            (
                "app.rb:3:in `pay': undefined method `sum' for nil (NoMethodError)",
                "NoMethodError: undefined method 'sum' for nil",
            )
        ],
    ),
    Rule(
        "ruby",
        "error+COLON exception+COLON",
        rf"{_START}(?:[A-Z]\w*::)+{_THROWN}(?:: |:$)",
        below=True,
        examples=["Bundler::InstallError: shelf will not build"],
    ),
    Rule(
        "dotnet",
        "exception+system exception+microsoft",
        rf"{_START}(?:System|Microsoft)\.(?:\w+\.)*\w*Exception(?: \(\w+\))?(?:: |$)",
        examples=[
            (
                "Unhandled exception. System.FormatException: Input was not a date.",
                "System.FormatException: Input was not a date",
            )
        ],
    ),
    Rule(
        "jvm",
        " ".join(f"exception+{root} error+{root}" for root in _JVM_ROOTS),
        rf"{_START}(?:{'|'.join(_JVM_ROOTS)})\."
        rf"(?:[\w$]+\.)*{_THROWN}(?::(?: |$)|$|(?= at \w+\.\w+:\d+$))",
        examples=[
            (
                'Exception in thread "main" java.lang.NoClassDefFoundError: Shelf',
                "java.lang.NoClassDefFoundError: Shelf",
            )
        ],
    ),
    Rule(
        "jvm",
        "exception+thread",
        r"^Exception in thread \"[^\"]*\" (?=\w+\.\w)",
        signature="{rest}",
        examples=[
            (
                'Exception in thread "main" clojure.lang.ExceptionInfo: no shelf',
                "clojure.lang.ExceptionInfo: no shelf",
            )
        ],
    ),
    Rule(
        "node",
        "error+err",
        rf"{_START}{_THROWN} \[(?P<code>[A-Z_]+)\]: ",
        examples=[
            (
                "Error [ERR_REQUIRE_ESM]: require() of ES Module /app/a.js",
                "Error [ERR_REQUIRE_ESM]: require() of ES Module a.js",
            )
        ],
    ),
    Rule(
        "node",
        "error+COLON",
        r"Error: (?<![\w.$:/-]Error: )(?=Cannot find module|(?:\w+ )?(?P<code>E[A-Z]{4,})\b)",
        examples=[("Error: Cannot find module '@shop/core'", "Cannot find module '@shop/core'")],
    ),
    Rule(
        "elixir",
        "error mix exit",
        r"^\*\* \((?P<name>[A-Z][\w.]+|exit)\) ",
        signature="{name}: {rest}",
        examples=[("** (KeyError) key :size not found", "KeyError: key :size not found")],
    ),
    Rule(
        "python",
        "named+module",
        r"(?:(?:ModuleNotFound|Import)Error: )?No module named ['\"`]?(?P<name>\w+(?:\.\w+)*)'?",
        signature="ModuleNotFoundError: No module named '{name}'",
        examples=[
            "ModuleNotFoundError: No module named 'torch'",
            ("/usr/bin/python3: No module named pip", "ModuleNotFoundError: No module named 'pip'"),
        ],
    ),
    # Python, JavaScript and others print this alike; their frames tell them apart.
    Rule(
        "python",
        "error+COLON exception+COLON error+s exception+s",
        rf"{_START}(?:\w+\.)*(?:_?[A-Z]\w*(?:Error|Exception|NotFound|NotExist)|Exception|(?<=\w\.)\w*[Ee]rror"
        r"|(?:(?<=errors\.)|(?<=exceptions\.))[A-Z]\w+)"
        r"(?::(?: (?:\[(?P<code>(?:Errno|WinError) -?\d+)\])?|$))",
        below=True,
        examples=[
            ("E       KeyError: 'colour'", "KeyError: 'colour'"),
            "KeyError: 0",
            "RuntimeError: it broke",
            "shop.Cart.DoesNotExist: no such cart",
            (
                "TypeError: cart.add is not a function\n    at pay (/app/pay.js:3:9)",
                "TypeError: cart.add is not a function",
            ),
        ],
    ),
    Rule(
        "python",
        "error keyboardinterrupt stopiteration",
        r"^(?:E +)?(?P<name>(?:\w+\.)*[A-Z]\w+Error|KeyboardInterrupt|StopIteration)$",
        strength=LABELLED,
        signature="{name}",
        examples=["json.decoder.JSONDecodeError"],
    ),
    Rule(
        "r",
        "error+in",
        r"\b(?<!CMake )Error in (?P<call>[\w.:$]+|[`'][^`']+[`'])"
        r"(?:\(.*?|(?:\[| \(| (?:%\S*%|[-+*/^<>]|<-|[=!]=|[&|]+) ).{0,200}?(?= :))? ?:(?: |$)",
        signature="Error: {rest}",
        below=True,
        examples=[
            (
                "Error in library(shelf) : \n  there is no package called ‘shelf’",
                "there is no package called 'shelf'",
            ),
            ("Error in a %*% b : non-conformable arguments", "error: non-conformable arguments"),
            ("Error in if (top) 1 : argument is of length zero", "argument is of length zero"),
        ],
    ),
    Rule(
        "lua",
        "lua+LOCATION",
        r"\.lua(?:\"\])?:\d+: (?!in )",
        strength=LABELLED,
        signature="{rest}",
        examples=[
            (
                "lua: cart.lua:4: attempt to index a nil value (global 'shelf')",
                "attempt to index a nil value (global 'shelf')",
            )
        ],
    ),
    Rule(
        "perl",
        "inc+locate",
        r"Can't locate \S+ in @INC",
        signature="{head}",
        examples=[
            ("Can't locate Shelf.pm in @INC at pay.pl line 3.", "Can't locate Shelf.pm in @INC")
        ],
    ),
    Rule(
        "perl",
        "line+at",
        r"^(?=(?:[A-Z]|syntax error).* at (?:\S+\.(?:p[lm]|t|PL)|-e) line \d+(?:\.$|, (?:near|<)))",
        strength=SYMPTOM,
        examples=[
            (
                "Global symbol '$top' requires explicit package name at pay.pl line 3.",
                "Global symbol '$top' requires explicit package name at pay.pl line <n>",
            )
        ],
    ),
    Rule(
        "php",
        "exception php+line",
        r"^\[(?:\w+\\)*\w*Exception\]$|^In \S+\.php line \d+:$",
        heading=True,
        examples=[("In Cart.php line 9:\n\n  The shelf is empty", "The shelf is empty")],
    ),  # Symfony's console
)
