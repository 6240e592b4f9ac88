"""Words that suggest an error, the messages of the operating system, and translated labels."""

from collections.abc import Iterable

from knownfix.extract.errors.pattern import Pattern
from knownfix.model.error import Error

# These make a line a candidate wherever it stands.
GRAVE_WORDS = """
    aborted aborting cannot corrupt corrupted couldn crashed denied error exceeded exceeds
    exception failed failure fatal forbidden illegal incompatible insufficient invalid malformed
    mismatch missing refused rejected unable unauthorized undefined unexpected unexpectedly unknown
    unreachable unrecognised unrecognized unresolved unsatisfied unsupported
""".split()  # noqa: SIM905
_GRAVE_PHRASES = (
    "can't",
    "can not",
    "could not",
    "not found",
    "timed out",
    "out of memory",
    "not defined",
    "not exist",
)

# These do so only where a reason is to be expected: near a failure, or at the end of the output.
_MILD_WORDS = """
    already ambiguous bad blocked broken busy caught circular clobbered collision conflict
    conflicting conflicts crash dead deadlock died differ differs duplicate errors exhausted exists
    expected expecting expired fail failing fails failures fault inconsistent incorrect killed lacks
    locked lost must never no not nothing outdated overflow panic problem refusing required requires
    signal stale terminated termination timeout too unavailable unbound undeclared unhandled unmet
    unsatisfiable unterminated untolerated untrusted violates violation void wrong
""".split()  # noqa: SIM905
_MILD_PHRASES = ("n't ", "out of ", "in the way", "in use", "timed out")

_PROGRAM = Pattern(r"(?!g?make)[a-z][\w.+-]*: \S+ \S")
_GRAVE = frozenset(map(str.encode, GRAVE_WORDS))
_ANY = _GRAVE.union(map(str.encode, _MILD_WORDS))
# Only these set a word off, so that one inside a path, a name, an option or a call does not count.
_PUNCTUATION = bytes.maketrans(b",;:!?'\"`[])*", b" " * 12)


# What strerror says, and so what any program may end its message with.
SYSTEM_MESSAGES = (
    "No such file or directory|Permission denied|Operation not permitted|No space left on device"
    "|Connection (?:refused|reset by peer|timed out)|Address already in use|Too many open files"
    "|Cannot allocate memory|Read-only file system|Broken pipe|Invalid argument|Exec format error"
    "|Input/output error|Device or resource busy|Disk quota exceeded|Network is unreachable"
    "|No route to host|Bad file descriptor|(?:Is|Not) a directory|Argument list too long"
    "|Name or service not known|Temporary failure in name resolution|Text file busy|File exists"
)

ERROR_LABELS = (
    "Fehler|error fatal|erreur|errore|erro|eroare|fout|fel|fejl|feil|virhe|błąd|chyba"
    "|hiba|hata|galat|lỗi|ошибка|помилка|грешка|σφάλμα|错误|錯誤|エラー|오류"
)
_TRANSLATED = Pattern(
    rf"(?:[\d)]: (?:\S+ )?|\*\*\* .*\] )(?i:{ERROR_LABELS}|Ошибка|Помилка)(?: fatale?| \d| ?[:：])",
    r"\d: error(?: fatal)?: .*\b(?i:no se|se esperaba|no existe|no declarad[oa])\b",  # Spanish
)
LOCALE_ADVICE = (
    "These messages are not in English, as most threads are."
    " Run the command again with LC_ALL=C before it, and look that output up."
)


def is_grave(line: str) -> bool:
    return _has(line.lower(), _GRAVE, _GRAVE_PHRASES)


def has_trouble(line: str) -> bool:
    return _has(line.lower(), _ANY, _MILD_PHRASES)


def is_signed(line: str) -> bool:
    """Whether the line begins with a program's name, as Unix tools begin their complaints."""
    return _PROGRAM.match(line) is not None


def _has(line: str, words: frozenset[bytes], phrases: tuple[str, ...]) -> bool:
    text = f" {line} ".encode(errors="replace").translate(_PUNCTUATION)
    its_words = text.replace(b"..", b" ").replace(b". ", b" ").replace(b" (", b" ").split()
    return not words.isdisjoint(its_words) or any(map(line.__contains__, phrases))


def locale_advice(errors: Iterable[Error]) -> str:
    """What to suggest when nothing was found for these errors, or `""`."""
    return LOCALE_ADVICE if any(_TRANSLATED.search(error.line) for error in errors) else ""
