"""Lines that only introduce an error, which is the next line, whatever it says."""

from knownfix.extract.errors.rule import LABELLED, SYMPTOM, Rule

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

RULES = (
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
