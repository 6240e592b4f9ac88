"""Tools that speak the user's language. Most threads are in English, so their errors match none."""

from collections.abc import Iterable

from knownfix.extract.errors.pattern import Pattern
from knownfix.model.error import Error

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


def locale_advice(errors: Iterable[Error]) -> str:
    """What to suggest when nothing was found for these errors, or `""`."""
    return LOCALE_ADVICE if any(_TRANSLATED.search(error.line) for error in errors) else ""
