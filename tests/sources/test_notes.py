"""Reading a note, as people save and type it."""

import pytest
from support.notes import note_text

from knownfix.model.note import Note
from knownfix.sources import notes
from knownfix.sources.document import Document, head_of
from knownfix.sources.files import format_of

PLAIN = """\
---
title: An object is not registered
errors:
  - "A '*' is not a registered object"
  - "Unable to find object *"
fixed_in: "2.10"        # optional, as are url and source
---
Enable its module, déjà vu.
"""
EXPECTED = Note(
    name="not-registered",
    title="An object is not registered",
    errors=("A '*' is not a registered object", "Unable to find object *"),
    body="Enable its module, déjà vu.",
    fixed_in="2.10",
)


def read(content):
    data = content.encode() if isinstance(content, str) else content
    [item] = notes.read(Document("notes/Not registered.md", data))
    assert not hasattr(item, "note") or format_of(head_of(data)) is notes
    return getattr(item, "note", None) or str(item)


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.encode("cp1252"),
        PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", " \n"),
        PLAIN.replace("\n", "\n\n"),
        f"\n\n{PLAIN.rstrip()}",
        PLAIN.replace('"', ""),
        PLAIN.replace("  - ", "\t- "),
        PLAIN.replace("  - ", "- "),
        PLAIN.replace('"Unable to find object *"', "“Unable to find object *”"),
        PLAIN.replace("errors", "Errors").replace("fixed_in", "fixed-in"),
        PLAIN.replace("Enable", "<!-- to do -->\n\nEnable"),
        PLAIN.replace("Enable", "Enable<!-- ask\nthe others -->"),
        "# An object is not registered\n\n" + PLAIN.replace("title: An", "# An"),
        PLAIN.replace("title: An", "# An").replace("Enable", f"# {EXPECTED.title}\n\nEnable"),
    ],
)
def test_every_way_of_saving_gives_the_same_note(content):
    assert read(content) == EXPECTED


@pytest.mark.parametrize(
    "line",
    [
        "ValueError: mesh is inverted: see above",
        "* is not a registered object",
        "*** mesh is inverted ***",
        "[PETSc] zero pivot",
        "[0]PETSC ERROR: zero pivot in row [3]",
        "'mesh' is not in 'blocks'",
        "'mesh' was never declared",
        "Intel error #6404 in the mesh",
        "Missing parameters of the mesh:",
        r"cannot load C:\temp\new.dll",
        "{mesh} is inverted",
    ],
)
@pytest.mark.parametrize("form", ["errors:\n  - {}", "errors: {}", 'errors:\n  - "{}"  # why'])
def test_an_error_needs_no_care_in_quoting(line, form):
    assert read(f"---\n{form.format(line)}\n---\nFix it.").errors == (line,)


def test_proper_yaml_keeps_its_meaning():
    note = read(
        "---\ntitle: >-\n  Two\n  lines\nerrors: ['it''s inverted', \"mesh \\\"a\\\" is bad\",\n"
        "  zero pivot]\nignore: Yes\nurl:\nsource: ~\n---\n"
    )
    assert (note.title, note.ignore, note.url, note.source) == ("Two lines", True, "", "")
    assert note.errors == ("it's inverted", 'mesh "a" is bad', "zero pivot")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Just words.", ":1: a note starts with"),
        ("\n---\nerrors: zero pivot\n", ":2: no second line"),
        ("---\ntitle: A\n---\n", ":1: a note needs `errors:`"),
        (PLAIN.replace("errors:", "erors:"), ":3: unknown setting `erors`: did you mean `errors`?"),
        (PLAIN.replace('object *"', "object *"), ":5: "),
        (PLAIN.replace('"2.10"', "soon"), ":6: `fixed_in` is a version"),
        (PLAIN.replace("fixed_in", "title"), ":6: `title` is given twice"),
        (note_text(url="javascript:alert(1)"), ":4: `url` is an address"),
        (note_text(ignore="maybe"), ":4: `ignore` is true or false"),
        (note_text("zero pivot\nin row 3"), ":3: an error is one line"),
        ("---\nerrors: " + "[" * 3000 + "]" * 3000 + "\n---\n", ":2: "),
        (PLAIN + "x" * 200_000, ":1: a note may have at most 100 kB"),
    ],
    ids=range(12),
)
def test_a_bad_note_is_named_with_its_line(content, message):
    assert read(content).startswith(f"notes/Not registered.md{message}")


@pytest.mark.parametrize(
    "line",
    ["*", "Error: *", "*** ERROR ***", "* not found", "*e*", "e*r*o", "ValueError: *", "* mesh *"],
)
def test_an_error_that_would_match_nearly_anything_is_refused(line):
    assert f":3: `{line}` is too broad" in read(note_text("zero pivot", line))


@pytest.mark.parametrize(
    "line", ["ENOSPC", "E0308", "MPI_Abort", "exit code 137", "找不到网格文件"]
)
def test_a_short_but_telling_error_is_taken(line):
    assert read(note_text(line)).errors == (line,)
