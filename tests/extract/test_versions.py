"""The versions that a text reports, and the release that fixed a thread."""

import pytest

from knownfix.extract.versions import compare, fixed_in, project_of, versions_in
from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Post, Source, Thread


@pytest.mark.parametrize(
    ("text", "versions"),
    [
        ("### Widget version\r\n\r\n3.0.2\r\n\r\n### Python version\r\n\r\n3.11.4", {"widget": "3.0.2", "python": "3.11.4"}),
        ("Widget version or commit\n2.7.1.Final", {"widget": "2.7.1"}),
        ("**WIDGET VERSION:** v1.2rc1", {"widget": "1.2rc1"}),
        ("Which Widget version are you on?\n\n4.1", {"widget": "4.1"}),
        ("widget        0.6.3.post1\nwidget-extras 9.1", {"widget": "0.6.3.post1"}),
        ("I am on Widget 0.29.13 and Windows 10.", {"widget": "0.29.13", "windows": "10"}),
        ("at a.B.c(B.java:17) ~[widget-core-3.2.4.jar]", {"widget": "3.2.4"}),
        ("/home/me/go/pkg/mod/example.org/widget@v1.4.0/run.go:12", {"widget": "1.4.0"}),
        ('File "/usr/lib/python3.10/site-packages/widget/a.py"', {"python": "3.10"}),
        (r'File "C:\Python311\Lib\os.py"', {"python": "3.11"}),
        ("/usr/lib/python3.10/os.py, with Python 3.10.12", {"python": "3.10.12"}),
        ("Requirement already satisfied: Widget>=0.29 in ./v/lib (from gadget==1.2) (3.0.2)", {"widget": "3.0.2"}),
        ("what it needs\nwidget 3.0.2", {"widget": "3.0.2"}),
        ("go version go1.21.3 linux/amd64", {"go": "1.21.3"}),
        ("rustc 1.2.0-nightly (2f5683913 2015-06-18)", {"rust": "1.2.0-nightly"}),
        ('openjdk version "17.0.1" 2021-10-19', {"java": "17.0.1"}),
        ("| Driver Version: 535.54.03    CUDA Version: 12.2 |", {"cuda": "12.2", "driver": "535.54.03"}),
        ("GCC: (Ubuntu 11.4.0-1) 11.4.0\nOS: Ubuntu 22.04.4 LTS", {"ubuntu": "22.04.4"}),
    ],
)  # fmt: skip
def test_a_version_in_use_is_read(text, versions):
    assert versions_in(text, ["widget"]) == versions


@pytest.mark.parametrize(
    "text",
    [
        "This package requires widget 2.0",
        "needs widget>=2.0",
        "Use Python 3.9 or later, or Python 3.8+",
        "It worked with widget 1.9.",
        "distutils will be removed in Python 3.12",
        "Widget version: [e.g. 1.0.3]",
        "Widget version\n\n_No response_\n\n2.5 seconds later it fails",
        "I tried widget 1.2, and widget 1.4.",
        "opencv-python==4.8.1",
        "at org.acme.Main.run(Main.java:21)",
        "https://example.org/widget/2.1/manual.html",
        "Widget version: 0.1.dev3896+ga491d6f",
        "clang 19.1.7 (CentOS 19.1.7-1.el9) in the image pytorch:23.08",
        "the widget 3.0.x branch",
    ],
)
def test_other_numbers_are_not(text):
    assert versions_in(text, ["widget"]) == {}


@pytest.mark.parametrize(
    ("source", "project"),
    [
        ("tools/Widget", "widget"),
        ("golang/go", "go"),
        ("home-assistant/core", "home-assistant"),
        ("discourse.slicer.org", "slicer"),
        ("users.rust-lang.org", "rust"),
        ("example.org/forum", "example"),
        ("widget-users@lists.example.org", "widget"),
    ],
)
def test_a_source_names_its_project(source, project):
    assert project_of(source) == project


@pytest.mark.parametrize(
    ("installed", "fixed_in", "release"),
    [
        ("3.0.2", "3.0.10", "upgrade"),
        ("3.0.0a11", "3.0", "upgrade"),
        ("2.5.0.CR1", "2.5.0.Final", "upgrade"),
        ("1.2.0-nightly", "1.2", "upgrade"),
        ("3.0.0", "3.0", "installed"),
        ("3.1.2", "3.0.10", "installed"),
        ("3.0.2", "0.28", "long_installed"),
        ("", "3.0", ""),
        ("main", "3.0", ""),
    ],
)
def test_versions_compare_as_releases_and_not_as_text(installed, fixed_in, release):
    assert compare(installed, fixed_in) == release


def release(*replies, role="staff", state="closed", **details):
    bodies = ["Widget version: 2.1\n\nPython version: 3.12", *replies]
    posts = tuple(
        Post(key=str(at), number=at + 1, url="", body=body, markup="markdown", role=role)
        for at, body in enumerate(bodies)
    )
    source = Source("tools/widget", "github")
    thread = Thread(key="", source=source, url="", title="", posts=posts, state=state, **details)
    return fixed_in(thread, [(post, blocks_of(post)) for post in posts])


@pytest.mark.parametrize(
    ("milestone", "version"),
    [
        ("2.4", "2.4"),
        ("v2.4.1", "2.4.1"),
        ("Widget2.4", "2.4"),
        ("Release 2.4.0.Final", "2.4.0"),
        ("2.4 - main", "2.4"),
        ("2.4.x", ""),
        ("wishlist", ""),
        ("Sprint 12.1", ""),
    ],
)
def test_a_milestone_may_name_a_release(milestone, version):
    assert release(milestone=milestone) == version


@pytest.mark.parametrize(
    "outcome",
    [
        {"state": "open"},
        {"state": "not_planned"},
        {"state": "duplicate"},
        {"tags": ("R: wontfix",)},
    ],
)
def test_what_was_not_fixed_has_no_release(outcome):
    assert release(milestone="2.4", **outcome) == ""


@pytest.mark.parametrize(
    "words",
    [
        "Fixed in 2.4.",
        "Thanks! This was resolved in Widget `v2.4`, so I am closing it.",
        "Fixed by #12 in version 2.4",
        "The fix will be in the 2.4 release.",
    ],
)
def test_a_maintainer_may_say_it(words):
    assert release(words, state="open") == "2.4"


@pytest.mark.parametrize(
    "words",
    [
        "This is not fixed in 2.4.",
        "Is it fixed in 2.4?",
        "It might be fixed in 2.4.",
        "That was fixed in Gadget 2.4.",
        "This is fixed in 3.12.1.",
        "It was fixed in 1.8.",
        "> Fixed in 2.4.\n\nNo.",
    ],
)
def test_doubt_and_the_releases_of_others_do_not_count(words):
    assert release(words) == ""


def test_anybody_else_counts_only_as_the_issue_closes():
    assert release("Fixed in 2.4.", role="member") == "2.4"
    assert release("Fixed in 2.4.", role="member", state="open") == ""
