"""What any tool may print: headings, labels and words of failure."""
# ruff: noqa: E501  (examples are as long as their tools print them)

from knownfix.extract.errors.rules.rule import COMPLAINT, HINT, LABELLED, SYMPTOM, Rule
from knownfix.extract.errors.rules.vocabulary import GRAVE_WORDS, SYSTEM_MESSAGES, is_grave

CAUSE_BELOW = Rule(
    "other",
    "caused cause error+last error+original error+underlying reason",
    r"(?i)^(?:caused by(?: error(?: in .+)?)?|(?:root|underlying) cause|reason"
    r"|(?:last|original|underlying) error(?: was)?):$",
    strength=LABELLED,
    heading=True,
    in_prose=False,
    examples=[("Caused by:\n  the shelf is too narrow", "the shelf is too narrow")],
)

HEADING_RULES = (
    CAUSE_BELOW,
    Rule(
        "test",
        "failures failure failed failing error+s error+tests error+there error+message",
        r"^(?:\d+\) )?(?:Failures?|Errors|(?:Failed|Failing) (?i:tests|examples|scenarios)"
        r"|Tests in error|Testing failed|There (?:was 1|were \d+) (?:failure|error)s?"
        r"|The following tests (?i:failed)|Error Message):$",
        strength=LABELLED,
        heading=True,
        in_prose=False,
        examples=[
            ("Failures:\n\n  1) Cart pays twice", "Cart pays twice"),
            ("The following tests FAILED:\n\t  3 - cart_pays (Failed)", "<n> - cart_pays (Failed)"),
        ],
    ),
    Rule(
        "lint",
        "checking+note checking+warning",
        r"^\* checking (?!CRAN incoming).*\.\.\. ?(?:\[\S+\] )?(?:NOTE|WARNING)$",
        strength=SYMPTOM,  # a package is turned down for it, but any error goes first
        heading=True,
        examples=[
            (
                "* checking R code for possible problems ... NOTE\npay: no visible binding for 'x'",
                "pay: no visible binding for 'x'",
            )
        ],
    ),
    Rule(
        "other",
        "error err wrong+went fatal",
        r"^(?:[\W_]*+(?:(?:FATAL )?ERROR|FATAL|What went wrong)[\W_]*"
        r"|(?:\* |checking ).*\.\.\. ?(?:\[\S+\] )?ERROR|ERROR in \S+(?: [\d:-]+)?"
        r"|Error occurred during [\w ]+|Err:\d+ \w+://.*"
        r"|The following (?:\w+ )?errors? (?:\w+ )?(?:occurred|found)\b.*[:.])$",
        strength=LABELLED,
        heading=True,
        examples=[
            ("* What went wrong:\nPlugin 'shop' was not found.", "Plugin 'shop' was not found"),
            (
                "The following error occurred in the object 'top':\n\nthe shelf is too narrow",
                "the shelf is too narrow",
            ),
            ("ERROR in ./cart.js\nthe loader gave no source", "the loader gave no source"),
            ("*** ERROR ***\n/srv/shop.i:2.3:\nThe shelf has no top.", "The shelf has no top"),
            (
                "* checking examples ... ERROR\nRunning examples in 'shop-Ex.R' broke off",
                "Running examples in 'shop-Ex.R' broke off",
            ),
        ],
    ),
)


PHRASE_RULES = (
    Rule(
        "test",
        "expected+but expected+to expected+got expected+actual got+want",
        r"^(?:[Ee]xpected:? .{1,300}?(?: but (?:\w+ )?(?:got|was|found|received|is)\b"
        r"|, (?:got|actual)| (?:not )?to (?:be|eq|equal|match|have|contain|include|throw)\b)"
        r"|got:? .*, want\b)",
        strength=SYMPTOM,
        in_prose=False,
        examples=[("Expected 3 shelves but got 4", "Expected <n> shelves but got <n>")],
    ),
    Rule(
        "timeout",
        "timed+out timeout+exceeded timeout+after",
        r"^(?:[^\s:]+ ){0,4}"
        r"(?i:timed out(?: after|\W*$)|timeout (?:of \S+ )?(?:exceeded|after \d))",
        strength=SYMPTOM,
        in_prose=False,
        examples=[("Stocking shelves timed out after 30s", "Stocking shelves timed out after <n>")],
    ),
    Rule(
        "other",
        "enough+not already+use limit+reached limit+reaching unable+was",
        r"^(?=(?:There (?:is|are) n|N)ot enough \w|[A-Z][^:]{0,120} (?:is|was) already in use\.?$"
        r"|.{0,80} (?:ha(?:ve|s) reached|after reaching) (?:\w+ ){1,4}limit\b"
        r"|(?:\S+ ){1,2}was unable to \w)",
        strength=SYMPTOM,
        in_prose=False,
        examples=[
            "There are not enough shelves",
            "The top shelf is already in use",
            "The shop has reached its shelf limit",
            "Shelver was unable to start",
        ],
    ),
    Rule(
        "other",
        "requires required requested needs but+version",
        r"(?i)^(?=.{0,200}?\b(?:requires|required|requested|needs|version (?:is )?v?\d[\d.]*+,? but)\b)"
        r"(?=.{0,300}?\d\W*+(?:\w++\W++){0,3}(?:but|only|found|current|installed|required)\b.{0,80}\d\.\d)",
        strength=SYMPTOM,
        in_prose=False,
        examples=["Shop requires shelf >= 2.1, but version 1.9 is installed"],
    ),
    Rule(
        "other",
        "reason",
        r"^Reason: +(?=[A-Z]\w*(?:Killed|BackOff|Error|Exceeded|Failed)$)",
        strength=SYMPTOM,
        in_prose=False,
        examples=[("State:   Terminated\n  Reason:  OOMKilled", "Reason: OOMKilled")],
    ),
    Rule(
        "solver",
        "converge",
        r"^(?P<text>(?:\S+ ){0,3}(?i:did not converge|failed to converge))"
        r"(?:(?P<why> due to [A-Z_]+)|[!.]?$| (?:in|after) \d)",
        strength=SYMPTOM,
        signature="{text}{why}",
        examples=[
            (
                " Nonlinear solve did not converge due to DIVERGED_MAX_IT iterations 50",
                "Nonlinear solve did not converge due to DIVERGED_MAX_IT",
            ),
            ("Solve Did NOT Converge!", "Solve Did NOT Converge"),
        ],
    ),
)


# The name of a program or a logger, or a bullet, before a message.
_SOURCE = r"(?:[-=*!×•╰├─▶]+ +|\d: )?(?:\[(?! *failed *\])[^\]]{1,60}\]:? ?|[\w./\\+()<>-]{1,200}:{1,2}(?:\d+:)* +(?=\S+ \S+ \S)){0,4}"
_SYSTEM_CUES = (
    "such+directory denied permitted space+left refused reset+peer timed already+use many+files"
    " allocate only+read pipe+broken argument+invalid error+format error+output busy quota route"
    " unreachable descriptor directory+is directory+not argument+long known+service exists+file"
    " resolution+failure"
)

# These have no cues: a logger's level calls for the first two, and a line's place for the third.
LOGGED = (
    Rule(
        "compiler",
        "",
        r"^\S+\.\w+(?::\d+(?::\d+)?:|:\[\d+,\d+\]|\(\d+,\d+\):) ",
        signature="error: {rest}",
        detail=r"symbol: +\w+ \S+",
        examples=[
            (
                "[ERROR] /src/Cart.java:[3,9] package shelf does not exist",
                "package shelf does not exist",
            )
        ],
    ),
    Rule(
        "other",
        "",
        r"^",
        strength=LABELLED,
        signature="error: {rest}",
        examples=[
            ("2026-01-02 10:00:00 [ERROR] the shelf is too narrow", "the shelf is too narrow"),
            (
                "[CRITICAL][Stock] 02.01.2026 10:00:00 [] (shelf.cc:9) - the shelf is too narrow",
                "the shelf is too narrow",
            ),
            (
                "E0102 10:00:00.123456    812 cart.cc:12] the shelf is too narrow",
                "the shelf is too narrow",
            ),
            (" 12 | ERROR | [x] Brace on the wrong line", "Brace on the wrong line"),
            (
                "[error] Test shop.CartTest.pays failed: 3 is not 4",
                "Test shop.CartTest.pays failed: 3 is not <n>",
            ),
        ],
    ),
)
# A step may fail without one word that sounds like failure: "Please commit the generated files".
LAST_WORDS = Rule("other", "", r"^", strength=HINT)
HINTED = Rule(
    "other",
    "",
    rf"^{_SOURCE}",
    strength=HINT,
    signature="{rest}",
    examples=["Symbol's function definition is void: cart-pay"],
)

LABEL_RULES = (
    Rule(
        "other",
        "error+line",
        r"\b(?:ERROR|Error): In .{1,300}?, line \d+:?\s*",
        strength=LABELLED,
        signature="error: {rest}",
        below=True,
        examples=[
            ("ERROR: In /src/cart.cxx, line 9\nthe cart has no wheels", "the cart has no wheels")
        ],
    ),
    Rule(
        "other",
        "error+LOCATION",
        r"(?<![\w.-])(?P<file>[\w.-]++):\d+: (?P<label>(?:fatal )?error)$",
        strength=LABELLED,
        signature="{file}: {label}",
        examples=[("/src/cart.cu:9: fatal error", "cart.cu: fatal error")],
    ),
    Rule(
        "other",
        "error",
        r"(?<![\w:.$-])(?<![^/]/)(?:[Ff]atal |FATAL )?(?:[Ee]rror|ERROR)"
        r"(?: (?P<code>-?\d+)(?: \(\w+\)(?: at line \d+)?)?)? *:(?: |$)",
        strength=LABELLED,
        below=True,
        detail=r"expected .+,\s+found .+",
        examples=[
            "error: externally-managed-environment",
            (
                "error: no matching package named `shelf` found",
                "no matching package named 'shelf' found",
            ),
            ("shelver: error: the shelf is too narrow", "the shelf is too narrow"),
            (
                "ERROR: dependency ‘shelf’ is not available for package ‘shop’",
                "dependency 'shelf' is not available for package 'shop'",
            ),
            (
                "ERROR: compilation failed for package ‘shelf’",
                "compilation failed for package 'shelf'",
            ),
        ],
    ),
    Rule(
        "other",
        "error fatal critical severe",
        r"(?=[\[(=*:FCSEl])"  # saves trying every branch at every character
        r"(?:\[ ?(?i:error|fatal|critical) ?\]:?|[=*]++ ?ERROR ?[=*]++|^::error[^:]*::|^\(error\)"
        r"|(?<![\w.$/=-])(?:FATAL|CRITICAL|SEVERE):"
        r"|^(?:ERROR|FATAL|CRITICAL)(?= +\S+ +\S)|\blevel=(?:error|fatal) msg=)\s*",
        strength=LABELLED,
        signature="error: {rest}",
        below=True,
        examples=[("SEVERE: the shelf is too narrow", "the shelf is too narrow")],
    ),
    Rule(
        "other",
        "LOCATION",
        r"^(?=(?P<code>[A-Z]{2,6}-\d{4,5}|E\d{2,4}): )",
        strength=SYMPTOM,
        signature="{rest}",
        examples=[
            "E121: Undefined variable: shelf",
            "ORA-12154: TNS:could not resolve the connect identifier specified",
        ],
    ),
    Rule(
        "other",
        "×",
        r"^× +",
        strength=LABELLED,
        signature="error: {rest}",
        examples=[
            (
                "  × No solution found when resolving dependencies:",
                "No solution found when resolving dependencies",
            ),
            (
                "  × No solution found when resolving dependencies:\n  ╰─▶ Because shelf was not found, the requirements are unsatisfiable.",
                "No solution found when resolving dependencies: Because shelf was not found, the requirements are unsatisfiable",
            ),
        ],
    ),
    Rule(
        "other",
        "warning",
        r"^(?:\S+ +)?Warning  +(?P<code>[A-Z]\w+)  +(?:\S+(?: \S+)*  +)+",
        strength=LABELLED,
        signature="{code}: {rest}",
        examples=[
            (
                '  Warning  FailedMount  8s  kubelet  secret "shop" not found',
                "FailedMount: secret 'shop' not found",
            )
        ],
    ),  # a row in a table of events
    Rule(
        "other",
        "level+error level+fatal",
        r'^\{(?=.*"level": ?"(?i:error|fatal)").*?"(?:msg|message)": ?"(?P<text>(?:[^"\\]|\\.)+)"',
        strength=LABELLED,
        signature="{text}",
        examples=[
            (
                '{"level":"error","msg":"the shelf is too narrow","pid":812}',
                "the shelf is too narrow",
            )
        ],
    ),
    Rule(
        "system",
        _SYSTEM_CUES,
        rf"(?<=[\"'`])(?:{SYSTEM_MESSAGES})(?=[\"'`])",
        strength=LABELLED,
        signature="{head}",
        examples=[('I get "No space left on device" when building', "No space left on device")],
    ),
    Rule(
        "other",
        "http status+code",
        r"(?:HTTP(?:/[\d.]+| [Ee]rror| status)?|status code|Status code):? (?P<code>[45]\d\d)\b",
        strength=SYMPTOM,
        examples=[("upload ended with HTTP 504 Gateway Timeout", "HTTP 504 Gateway Timeout")],
    ),
    Rule(
        "system",
        _SYSTEM_CUES,
        rf"^(?:\[[^\]]*\]:? ?){{0,4}}(?:\S*sh: (?:line )?(?:\d+: )?)?"
        rf"(?P<text>.*(?:: |\] |\(|- |^)(?i:{SYSTEM_MESSAGES})\b)",
        strength=SYMPTOM,
        signature="{text}{rest}",
        examples=[
            (
                "cp: cannot create '/srv/cart.db': Read-only file system",
                "cp: cannot create 'cart.db': Read-only file system",
            )
        ],
    ),
    Rule(
        "other",
        "LOCATION",
        r"^\S+\.[a-zA-Z]{1,5}:(?:\d+(?::\d+)?:|\[\d+,\d+\]) (?=[A-Za-z'`]\S* \S)"
        r"(?!(?i:in|at|note|help|info|required|instantiated|from|first|previous)\b)",
        strength=COMPLAINT,
        signature="{rest}",
        examples=[
            ("cart.ml:9: the shelf has no top", "the shelf has no top"),
            ("cart.lua:3:7: unused variable 'top'", "unused variable 'top'"),
        ],
    ),
    Rule(
        "other",
        " ".join(
            [
                *GRAVE_WORDS,
                "can+t can+not could+not found+not defined+not exist+not timed memory+out",
            ]
        ),
        rf"^{_SOURCE}",
        only_if=is_grave,
        strength=COMPLAINT,
        signature="{rest}",
        examples=[
            "EXT4-fs error (device sda1): bad block bitmap",
            ("[FAILED] Failed to start shop.service.", "Failed to start shop.service"),
            ("shelver: unable to reach the top shelf", "unable to reach the top shelf"),
            ("Stocking shelves FAILED (aisle 3)", "Stocking shelves FAILED (aisle <n>)"),
            ("shelver: width of 'top' is invalid", "width of 'top' is invalid"),
            ("The following shelves are missing:\n  top", "The following shelves are missing: top"),
        ],
    ),
)
