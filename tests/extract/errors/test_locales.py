import pytest
from support.issues import FULL_DISK, add_issues, solved


@pytest.fixture
def answer(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    return lambda text: call("similar", text).stdout


@pytest.mark.parametrize(
    "output",
    [
        "a.c:1:10: schwerwiegender Fehler: zlib.h: Datei oder Verzeichnis nicht gefunden",
        "a.c:3:5: erreur: « x » non déclaré",
        "a.c:3:5: ошибка: «x» не описан",
        "a.c:3:5: 错误：‘x’未声明",
        "a.c:1:10: error fatal: zlib.h: No existe el fichero o el directorio",
        "make: *** [Makefile:2: all] Fehler 1",
    ],
)
def test_another_language_is_answered_with_the_c_locale(answer, output):
    assert "LC_ALL=C" in answer(output)


def test_english_needs_no_advice(answer):
    assert "LC_ALL" not in answer("a.c:3:5: error: 'Fehler' undeclared")
