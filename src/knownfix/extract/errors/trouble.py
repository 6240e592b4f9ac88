"""The words by which a line with no label may be an error."""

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

_GRAVE = frozenset(map(str.encode, GRAVE_WORDS))
_ANY = _GRAVE.union(map(str.encode, _MILD_WORDS))
# Only these set a word off, so that one inside a path, a name, an option or a call does not count.
_PUNCTUATION = bytes.maketrans(b",;:!?'\"`[])*", b" " * 12)


def is_grave(line: str) -> bool:
    return _has(line.lower(), _GRAVE, _GRAVE_PHRASES)


def has_trouble(line: str) -> bool:
    return _has(line.lower(), _ANY, _MILD_PHRASES)


def _has(line: str, words: frozenset[bytes], phrases: tuple[str, ...]) -> bool:
    text = f" {line} ".encode(errors="replace").translate(_PUNCTUATION)
    its_words = text.replace(b"..", b" ").replace(b". ", b" ").replace(b" (", b" ").split()
    return not words.isdisjoint(its_words) or any(map(line.__contains__, phrases))
