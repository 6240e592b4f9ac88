"""Mask what differs between machines, and keep what differs between problems."""

import re
from unicodedata import normalize

from knownfix.extract.errors.cleanup import undo_typography
from knownfix.extract.errors.pattern import Pattern

_HEX = r"[\da-fA-F]"
_MIXED = r"(?=[a-z]*[A-Z\d_])"  # a random name, not a word

_UUID = Pattern(rf"\b{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}\b")
_NIX_HASH = Pattern(r"\b(?=[a-z]*\d)[\da-z]{32}-(?=\w)")
_DATE = Pattern(r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d[:_]\d\d[\d:.,_]*+(?:Z| ?[+-]\d\d:?\d\d)?)?")
_DATE_IN_WORDS = Pattern(
    r"\b(?:[A-Z][a-z]{2},? )?(?:\d\d? [A-Z][a-z]{2} \d{4} [\d:]{8}"
    r"|[A-Z][a-z]{2} \d\d? [\d:]{8}(?: [A-Z]+)? \d{4})"
)
_CLOCK = Pattern(r"(?<![\w:])(?:\d\d\.\d\d\.\d{4} )?\d\d:\d\d:\d\d(?:[.,]\d+)?\b")
_IP_ADDRESS = Pattern(r"(?<![\w.=-])\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?!\.?\w)")
_MAC_ADDRESS = Pattern(rf"{_HEX}(?<![\w:].){_HEX}(?::{_HEX}{{2}}){{5}}(?!:?\w)")
_PCI_ADDRESS = Pattern(rf"\b{_HEX}{{4}}:{_HEX}{{2}}:{_HEX}{{2}}\.[0-7]\b")
_IPV6_ADDRESS = Pattern(
    rf"(?=[\[23f])(?<![\w:])\[?(?:[23]\d{_HEX}{{2}}|[23][a-f]\d{_HEX}|fe80|fd\d{_HEX})"
    rf"(?::{_HEX}{{0,4}}){{2,7}}(?<!:)(?:\](?::\d+)?|\b)"
)
_LOOPBACK = Pattern(r"(?<![\w.:/-])(?:localhost|\[::1\]|::1)(?::\d+)?(?![\w.-])")
_LINE_OR_PORT = Pattern(
    r"(\.[A-Za-z]\w{0,7}|[>\]]|localhost|::)(?::\d+\b)+(?:: \d+:\d+|(?:[.-]\d+)+)?"
)
_LINE_IN_BRACKETS = Pattern(r"(\.[A-Za-z]\w{0,3})\(\d+(?:,\d+)*\)")
_BARE_POSITION = Pattern(r"(?:^|(?<=: ))\d+:\d+: ")
# Windows status codes look like addresses, but name the problem.
_ADDRESS = Pattern(rf"0x(?!(?:[cC]0000|800{_HEX}{{2}}){_HEX}{{3}}\b){_HEX}{{5,}}\b")
_SHORT_ADDRESS = Pattern(rf"(\+ ?|\b(?:addr|address|pc|sp|at|offset|byte)[ =:]+)0x{_HEX}+\b")
_BARE_ADDRESS = Pattern(r"\b0000[\dA-F]{12}\b")
_HASH = Pattern(r"(?<![A-Za-z\d])(?=h?[a-f]*\d)(?=h?\d*[a-f])h?[\da-f]{7,}(?![A-Za-z\d])")
_QUANTITY = Pattern(
    r"(?<![\w.])(?:\d+[hm](?=\d)){0,2}\d+(?:\.\d+|\.(?= .iB))? ?"
    r"(?:[kKMGT]i?[Bb]|[KMGT]i|[nmuµ]?s|bytes|(?:sec|min|milli)\w*)\b"
)
_THOUSANDS = Pattern(r"(?<=[a-z:] )\d{1,3}(?:,\d{3})+\b(?!,\d)")
_NUMBERED_STEP = Pattern(r"(?i)\b((?:task|stage|step|job|rank)s? )\d+[.-]\d+\b(?!\.\d)")
# As in the name of a pod. Such suffixes are drawn without vowels, so that they spell no word.
_GENERATED_SUFFIX = Pattern(r"(?<=\w)-(?:[\dbcdfghj-np-tv-xz]{8,10}-[\dbcdfghj-np-tv-xz]{5})\b")
_NAME_OF_A_HASH = Pattern(r"\b[a-z][\w.-]*[_-][\w.-]+ \(<hash>\)")
_USER = Pattern(r"(\b(?:for|as) user )'[^' ]+'(?:@'[^' ]+')?")
_MAIL_ADDRESS = Pattern(
    r"(?<![\w.+-])(?!git@)[\w.+-]++@(?:[a-z][\w-]*+\.)+"
    r"(?:com|org|net|edu|gov|(?![jtr]s|py|so|rb|go|sh|cc|md|gz)[a-z]{2})\b(?!\.\w)"
)
# The path of an attribute or an option: "layers.12.weight", "hosts.'shop'.config".
_INDEX_IN_A_PATH = Pattern(r"(?<=[a-z]{3})\.\d+(?=(?:\.[a-z_]++)?\.[a-z_]{4})")
_NAME_IN_A_PATH = Pattern(r"(?<=\w)\.'[\w.@-]+'(?=[.'])")
# A sign, or the length of a list of sizes.
_NUMBERS = Pattern(r"(?:(?<![\w>-])-(?:1, )?)?<n>(?:, ?(?:-?<n>|-1\b))*")
_ACCOUNT = Pattern(r"(:(?:user|assumed-role)/)[\w.@/-]+")  # in the name of a cloud resource
# Whatever it looks like, its label says that it is new each time.
_LABELLED_ID = Pattern(
    r"(?i)\b((?:request|trace|correlation|session|transaction|operation|query|job|step|host)"
    r"[ _-]?id'?[:= ]{1,3}'?)(?=[a-z.+/-]{0,80}\d)[\w.+/=-]*[\w=]"
)
_DIGEST = Pattern(r"\b(sha\d+-)[A-Za-z\d+/]{27,}=*")
_NUMBERED_MACHINE = Pattern(r"\b((?i:on (?:node|host))|ON) [a-z][a-z.-]*+\d[\w.-]*(?<!\.)")
# The port that could not be reached says which service is down. A client's own port is higher.
_UNREACHED = Pattern(r"(?i)refused|(?:not|n't|to) connect|connection timed out|ETIMEDOUT")
_SERVICE_PORT = Pattern(
    r"(?:(?<![\w.])(?:\d+(?:\.\d+){3}|localhost|\[?::1\]?):|(?:, |\b)port[ =]|(?<=\d'), "
    r"|\b(?:to|tcp|at) [\w.-]+:)"
    r"([12]?\d{2,4})\b"
)

# What a text must hold, in lower case and with each digit read as 0, before a mask is tried on it.
# In order: an earlier mask takes its digits away from the later ones.
_MASKS = (
    ("tmp", Pattern(rf"\b(?:tmp[._-]?(?:{_MIXED}\w{{6,12}}|[a-z]{{8}})|Rtmp\w{{6}})\b"), "<tmp>"),
    ("tmp", Pattern(r"\btmp[a-z]{1,4}_[\da-f]{6,}(?:[_-][\da-f]+(?![a-z\d]))*"), "<tmp>"),
    ("cc", Pattern(rf"\bcc{_MIXED}\w{{6}}(?=\.[a-z])"), "<tmp>"),
    ("pip-", Pattern(r"\bpip-[a-z-]+-\w{8}\b"), "<tmp>"),
    ("go-build0", Pattern(r"\bgo-build\d+"), "<tmp>"),
    ("-", _UUID, "<id>"),
    ("id", _LABELLED_ID, r"\1<id>"),
    ("sha0", _DIGEST, r"\1<hash>"),
    ("@", _MAIL_ADDRESS, "<user>"),
    ("arn:", _ACCOUNT, r"\1<user>"),
    ("on ", _NUMBERED_MACHINE, r"\1 <host>"),
    ("-", _NIX_HASH, ""),
    ("0.0", _PCI_ADDRESS, "<id>"),
    (":", _MAC_ADDRESS, "<host>"),
    (":", _IPV6_ADDRESS, "<host>"),
    ("0000", _DATE, "<time>"),
    (" 0000", _DATE_IN_WORDS, "<time>"),
    ("0:00:0", _CLOCK, "<time>"),
    ("0.0", _IP_ADDRESS, "<host>"),
    ("localhost", _LOOPBACK, "<host>"),
    ("::0", _LOOPBACK, "<host>"),
    (":0", _LINE_OR_PORT, r"\1"),
    ("(0", _LINE_IN_BRACKETS, r"\1"),
    ("0:0", _BARE_POSITION, ""),
    ("0x", _ADDRESS, "<addr>"),
    ("0x", _SHORT_ADDRESS, r"\1<addr>"),
    ("0000", _BARE_ADDRESS, "<addr>"),
    ("-", _GENERATED_SUFFIX, "-<id>"),
    ("0", _HASH, "<hash>"),
    ("(<hash>)", _NAME_OF_A_HASH, "<id>"),
    ("user", _USER, r"\1'<user>'"),
    ("0,000", _THOUSANDS, "1000"),  # a plain number, which is masked like any other
    (" 0", _NUMBERED_STEP, r"\1<n>"),
    ("0", _QUANTITY, "<n>"),
    (".0", _INDEX_IN_A_PATH, ".<n>"),
    (".'", _NAME_IN_A_PATH, ".<id>"),
    ("-<n>", _NUMBERS, "<n>"),
    ("<n>,", _NUMBERS, "<n>"),
)
_ZEROS = bytes.maketrans(b"123456789", b"000000000")

# A whole number or a measurement, with the word before it. A version has fewer decimals.
_NUMBER = Pattern(
    r"(?=\w)(?:\b(?P<word>[A-Za-z]+)(?: is| was| with| of)?(?P<gap>[ =:#(\[<>-]{1,4})|(?<![\w.+#-])"
    r"|(?<=[ (]-)(?=\d+\.))"
    r"(?P<number>(?!0x)\d++(?>(?:\.\d+e[+-]?\d+|\.\d{4,}|(?:\.\d+)?%|(?>(?:x\d+)+)"
    r"|\.\d+(?=/[\d<]))?)|(?<= \()0\.\d+(?=\)))(?!\w|\.\d)"
)
# After these words a number names the problem. Any other is a size, a count or an index.
_CODE_WORD = Pattern(
    r"(?i)(?:\w*(?:error|code|status|version)|err|errno|exit|exited|signal|sig|returned|rc|ret"
    r"|result|reason|failure|failed|http|xid|sqlstate|tag|type|kind|level|abi|api|service)$"
)
_COUNTED = Pattern(
    r"(?i)(?:[pt]?id|process|thread|lwp|rank|port|fd|job|attempt|[cg]pu|device|node|worker|task"
    r"|offset|position|index|length|size|line|column|row|step|stage|found|detected|expected|got)$"
)
_BEFORE_A_CODE = (": (", ">=", "==", " >= ")  # "curl: (6)", or a version that is asked for
_COMPARISONS = (" > ", " < ", " == ", " != ", " >= ", " <= ")  # as in an assertion
_HTTP_STATUS = Pattern(r"4(?:0\d|1[0-8]|2[29])$|50[0-4]$")

_NAME = r"[^\s/\\'\"<>|:;,()\[\]{}=*?]"
_SPACED_FOLDER = rf"(?!{_NAME}+\.[a-z]{{1,4}} ){_NAME}++(?: (?:\(x86\)|{_NAME}++)){{1,4}}"
# Spaces are common in the folders of Windows and macOS; elsewhere a space ends the path.
_DESKTOP_ROOTS = (":\\", ":/", "/Applications/", "/Users/", "/Volumes/", "/Library/")
_DESKTOP_FOLDERS = Pattern(
    r"(?<![\w/])(?:[A-Za-z]:[\\/]++|/(?:Applications|Users|Volumes|Library)/)"
    rf"(?>(?:{_NAME}++[\\/]++|{_SPACED_FOLDER}[\\/]++)*)"
)
_HOME = Pattern(rf"(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+){_NAME}++(?![\\/]| \w+[\\/])")
_PATH = Pattern(rf"(?<!{_NAME})(?:\w+://[^\s'\"<>)]+|{_NAME}*+(?:[\\/]++{_NAME}*+)+)")
_CREDENTIALS_OR_QUERY = Pattern(r"(?<=//)[^/@]*@", r"[?#].*")
_FILE_NAME = Pattern(r".+\.[A-Za-z][\w+]{0,7}(?:\.\d+)*\.?$")
_WHERE = (" in '", " in ")
_HASHED_FOLDER = Pattern(r"[\da-z]{32}-(?!source$)(.+?)(?:-\d.*)?$")
_COMMON_NAME = Pattern(
    r"(?i)(?:config|conf|settings|credentials|default|index|main|__init__|license|readme|lock|data"
    r"|cache|log|current|token|socket|status|version|package|utils?|base|core|common|types)(?:\.\w+)?$"
)
# Where a folder is named by a tool, and not by the user as a project's is.
_TOOLS_FOLDER = Pattern(
    r".*/(?:etc|run|share|var/\w+|\.config|\.cache|node_modules(?:/@[^/]+)?|\w+-packages)/([^/]+)",
    r"(?:.*/)?(\.\w[^/]*)$",
)
_TEMPORARY_FOLDERS = frozenset({"tmp", "Temp", "shm", "T"})
_RANDOM_PART = Pattern(r"(?<=[._-])(?=[a-z]*[A-Z\d])(?![A-Z]?[a-z]+\d*\b)[A-Za-z\d]{6,}\b")


def mask(text: str) -> str:
    """One line, less its directories, addresses, ids, times, sizes and line numbers."""
    text = normalize("NFC", undo_typography(text)).replace("`", "'").replace('"', "'")
    port = _SERVICE_PORT.search(text) if "onn" in text.lower() and _UNREACHED.search(text) else None
    # One mask can uncover work for another.
    while (masked := _mask_once(text)) != text:
        text = masked
    return f"{text.rstrip('.')} (service {port[1]})" if port else text


def _mask_once(text: str) -> str:
    text = _shorten_paths(" ".join(text.split()))
    shape = text.encode("ascii", "replace").translate(_ZEROS).lower().decode()
    for needed, pattern, replacement in _MASKS:
        if needed in shape:
            text = pattern.sub(replacement, text)
    return _NUMBER.compiled.sub(_mask_number, text) if "0" in shape else text


def _mask_number(found: re.Match[str]) -> str:
    word, gap, number = found["word"] or "", found["gap"], found["number"]
    is_part_of_name = gap == "-" or (gap == " " and word[0].isupper() and len(number) < 5)
    is_status = _HTTP_STATUS.match(number) and not found.string.endswith(",", 0, found.start())
    is_code = _CODE_WORD.match(word) or is_status or gap in _BEFORE_A_CODE
    is_constant = len(number) == 1 and found.string.endswith(_COMPARISONS, 0, found.start("number"))
    if is_constant or ((is_code or is_part_of_name) and not _COUNTED.match(word)):
        return found[0]
    return found[0].removesuffix(number) + "<n>"


def _shorten_paths(text: str) -> str:
    if "/" not in text and "\\" not in text:
        return text
    if "/home/" in text or "Users" in text:
        text = _HOME.sub("~", text)
    if any(root in text for root in _DESKTOP_ROOTS):
        text = _DESKTOP_FOLDERS.sub("/", text)
    return _PATH.compiled.sub(_shorten, text)


def _shorten(found: re.Match[str]) -> str:
    """A file's name. What may be no file at all, such as `@babel/core`, stays whole."""
    path = found[0]
    if "://" in path and not path.startswith("file:"):
        return _CREDENTIALS_OR_QUERY.sub("", path)
    if path.rfind("\\") == 0 and "/" not in path:  # a command of TeX, or an escape
        return path
    path = path.replace("\\", "/")
    *folders, name = path.rstrip("/").split("/")
    has_extension = _FILE_NAME.match(name)
    if not name or not (has_extension or path.startswith(("/", ".", "~", "$", "%", "file:"))):
        return path
    if not has_extension and found.string.endswith(_WHERE, 0, found.start()):
        return "<dir>"
    if not _TEMPORARY_FOLDERS.isdisjoint(folders[-1:]):
        return _RANDOM_PART.sub("<tmp>", name)
    owner = _owner(folders, name)
    return f"{owner}:{name}" if owner else name


def _owner(folders: list[str], name: str) -> str:
    """The package that a file is installed with, or the folder of a file that every tool has."""
    for folder in folders:
        if package := _HASHED_FOLDER.match(folder):
            return package[1]
    tool = _COMMON_NAME.match(name) and _TOOLS_FOLDER.match("/".join(folders))
    return tool[1] or tool[2] if tool else ""
