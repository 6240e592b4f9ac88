"""Tools that nobody listed: first the lines with a label, then those that sound like failure."""

from knownfix.extract.errors.rule import COMPLAINT, LABELLED, SYMPTOM, Rule
from knownfix.extract.errors.rules.systems import SYSTEM_MESSAGES

# The name of a program or a logger, before its message.
_SOURCE = r"(?:\[[^\]]{1,60}\]:? ?|[\w./\\+()<>-]{1,200}:{1,2}(?:\d+:)* ){0,4}"
# Something that people seldom put into a sentence of their own.
_MACHINE_MADE = r"(?=.*?(?:[_/\\\[(=]|\w: \S|\w\.\w|(?<!\w)['\"`]|\.\.\.|[a-z][A-Z]))"
# What a logger prints between the level and the message: "[main] (a.cc:3) - ".
_LOGGER_FIELD = r"(?:\[(?!Errno)[^\]]{0,80}\]|\([\w./\\:-]*:\d+\)|\d\d[\d.:/-]{6,}|-)"
_UNABLE = r"(?:[Cc]annot|[Cc]an't|[Cc]ould not|[Cc]ouldn't|[Uu]nable to|[Ff]ailed to|Can not)"
_SYSTEM_CUES = (
    "such+directory denied permitted space+left refused reset+peer timed already+use many+files"
    " allocate only+read pipe+broken argument+invalid error+format error+output busy quota route"
    " unreachable descriptor directory+is directory+not argument+long known+service exists+file"
    " resolution+failure"
)
_TROUBLE = (
    r"failed|failure|cannot|unable to|couldn't|invalid|unexpected|missing|denied|refused|undefined"
    r"|unknown|unrecognized|unsupported|illegal|timed out|exceeded|aborting|mismatch|unresolved"
    r"|corrupt|not found|fatal|errors? (?:in|at|on|while|\w+ing)"
    r"|(?:syntax|parse|internal|connect\w*) error"
)

RULES = (
    Rule(
        "other",
        "error",
        r"(?<![\w:.$/-])(?:[Ff]atal |FATAL )?(?:[Ee]rror|ERROR)"
        r"(?: (?P<code>-?\d+)(?: \(\w+\))?)? ?:(?: |$)",
        weight=LABELLED,
        below=True,
        detail=r"expected .+,\s+found .+",
    ),
    Rule(
        "other",
        "error fatal critical severe",
        r"(?=[\[=*:FCSEl])"  # saves trying every branch at every character
        r"(?:\[ ?(?i:error|fatal|critical) ?\]:?|==ERROR==|\*\*\* ERROR \*\*\*|^::error[^:]*::"
        r"|(?<![\w.$/=-])(?:FATAL|CRITICAL|SEVERE):"
        r"|(?:^|(?<=[\]|\d-] ))(?:ERROR|FATAL|CRITICAL)(?: [|-]|:[\w.]+:|(?= +\S+ +\S))"
        r"|\blevel=(?:error|fatal) msg=)"
        rf"(?:\s*{_LOGGER_FIELD}(?=\s|\[|$))*\s*",
        weight=LABELLED,
        signature="error: {rest}",
        below=True,
    ),
    Rule(
        "other",
        "LOCATION+e LOCATION+f",
        r"^[EF]\d{4} [\d:.]+ +\d+ \S+:\d+\] ",
        weight=LABELLED,
        signature="{rest}",
    ),  # glog
    Rule(
        "other",
        "level+error level+fatal",
        r'^\{(?=.*"level": ?"(?i:error|fatal)").*?"(?:msg|message)": ?"(?P<text>(?:[^"\\]|\\.)+)"',
        weight=LABELLED,
        signature="{text}",
    ),
    Rule(
        "system",
        _SYSTEM_CUES,
        rf"(?<=[\"'`])(?:{SYSTEM_MESSAGES})(?=[\"'`])",
        weight=LABELLED,
        signature="{head}",
    ),
    Rule(
        "other",
        "http status+code",
        r"(?:HTTP(?:/[\d.]+| [Ee]rror| status)?|status code|Status code):? (?P<code>[45]\d\d)\b",
        weight=SYMPTOM,
    ),
    Rule(
        "system",
        _SYSTEM_CUES,
        rf"^(?:\[[^\]]*\]:? ?){{0,4}}(?:\S*sh: (?:line )?(?:\d+: )?)?"
        rf"(?P<text>.*(?:: |\] |\(|- |^)(?i:{SYSTEM_MESSAGES})\b)",
        weight=SYMPTOM,
        signature="{text}{rest}",
    ),
    Rule(
        "other",
        "cannot can+t can+not could+not couldn unable failed+to",
        rf"^{_SOURCE}(?={_UNABLE} \w)",
        weight=COMPLAINT + 1,
        signature="{rest}",
    ),
    Rule(
        "other",
        "LOCATION",
        r"^\S+\.[a-zA-Z]{1,5}:\d+(?::\d+)?: (?=[A-Za-z'`]\S* \S)"
        r"(?!(?i:in|at|note|help|info|required|instantiated|from|first|previous)\b)",
        weight=COMPLAINT + 1,
        signature="{rest}",
    ),
    Rule("other", "failed", r"^(?=.+\bFAILED\b)", weight=COMPLAINT + 1, signature="{rest}"),
    Rule(
        "other",
        "failed failure cannot unable couldn invalid unexpected missing denied refused undefined"
        " unknown unrecognized unsupported illegal timed exceeded aborting mismatch unresolved"
        " corrupt found+not fatal error",
        rf"^{_MACHINE_MADE}{_SOURCE}"
        rf"(?=.{{0,120}}?\b(?<![./=$-])(?i:{_TROUBLE})(?![\w/=(-]|\.\w))",
        weight=COMPLAINT - 1,
        signature="{rest}",
    ),
)
