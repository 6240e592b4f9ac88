import bz2
import gzip
import io
import json
import lzma
import os
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.exports import SITE, discourse_topic, json_lines, rest_comment, rest_issue

from knownfix.model.thread import Thread
from knownfix.sources import archives, files, json_records
from knownfix.sources.document import Parts, PassedOver, Problem
from knownfix.sources.files import read_paths

ISSUES = [rest_issue(number=number, title=f"Café {number}") for number in (1, 2, 3)]
TITLES = ["Café 1", "Café 2", "Café 3"]
LINES = json_lines(*ISSUES)


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Save the content as the file `in`, and sum up what is read from it."""
    monkeypatch.chdir(tmp_path)

    def read(content, site=SITE):
        (tmp_path / "in").write_bytes(content)
        return summed_up(read_paths(["in"], site))

    return read


def summed_up(findings):
    return [
        finding.title
        if isinstance(finding, Thread)
        else str(finding)
        if isinstance(finding, Problem)
        else finding
        for finding in findings
    ]


def as_tar(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:xz") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


def as_zip(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.mark.parametrize(
    "text",
    [
        LINES.decode(),
        LINES.decode().replace("\n", "\r\n\r\n"),
        json.dumps(ISSUES),
        json.dumps(ISSUES, indent=2, ensure_ascii=False),
        json.dumps(ISSUES[:2]) + json.dumps(ISSUES[2:]),
        json.dumps([ISSUES[:2], ISSUES[2:]]),
        "\n".join(json.dumps(issue, indent=2) for issue in ISSUES),
        "".join(
            json.dumps({"data": {"repository": {"issues": {"nodes": [issue]}}}}) for issue in ISSUES
        ),
    ],
    ids=[
        "lines",
        "spaced lines",
        "array",
        "pretty array",
        "pages",
        "slurped pages",
        "jq",
        "responses",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("streamed", [False, True])
def test_json_is_read_in_any_layout(read, monkeypatch, text, encoding, streamed):
    if streamed:
        monkeypatch.setattr(files, "HEAD_BYTES", 100)
    assert read(text.encode(encoding)) == TITLES


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress])
def test_compression_is_told_by_content(read, compress):
    assert read(compress(LINES)) == TITLES


@pytest.mark.parametrize("pack", [as_tar, as_zip])
def test_an_archive_is_read_past_its_clutter_and_damage(read, pack):
    members = {
        "a.css": b"p { margin: 0 }",
        "cut.gz": gzip.compress(LINES)[:12],
        "all.jsonl.gz": gzip.compress(LINES),
    }
    assert read(pack(members)) == [
        PassedOver("in/a.css"),
        "in/cut.gz: the compressed data is cut short; fetch the file again",
        *TITLES,
    ]


def test_a_site_copiers_clutter_is_passed_over(tmp_path):
    clutter = {"a.png": b"\x89PNG\r\n\x1a\n\0", "empty": b"", "index.html": b"<html><body>Latest</body></html>",
               "manifest.json": b'{"name": "Forum", "items": ["a"]}', "robots.txt": b"User-agent: *\n"}  # fmt: skip
    for name, content in clutter.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "topic.json").write_bytes(LINES)
    (tmp_path / "t").mkdir()
    (tmp_path / "t" / "7.json").write_text(json.dumps(discourse_topic()))
    (tmp_path / "up").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "waiting")
    found = summed_up(read_paths([tmp_path], SITE))
    others = {PassedOver(str(tmp_path / name)) for name in (*clutter, "up", "waiting")}
    assert len(found) == len(others) + 1 and set(found) == {"It fails", *others}


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "in: the file is empty"),
        (b"\x7fELF\0\0", "in: a binary file"),
        (b"Shopping list\n", "in: no thread found"),
        (b'{"name": "Forum"}', "in: no thread found"),
        (as_zip({"a.css": b"p {}"}), "in: no thread found"),
        (b"{broken", "in:1: not valid JSON"),
        (
            b'{"data": null, "errors": [{"type": "RATE_LIMITED"}]}',
            "in:1: a GraphQL response that failed",
        ),
        (b'{"a":' * 100_000, "in:1: the JSON is nested too deeply"),
        (b"[" * 100_000, "in:1: the JSON is nested too deeply"),
        (b'{"a":' + b"9" * 5000 + b"}", "in:1: the JSON holds a number that is too long"),
        (b"\x1f\x8bnot really", "in: the compressed data or archive is damaged"),
        (as_zip({"a": LINES})[:-30], "in: the compressed data or archive is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_named_file_with_nothing_readable_is_one_problem(read, content, reason):
    (problem,) = read(content)
    assert problem.startswith(reason)


def test_a_missing_file_does_not_stop_the_next(read):
    read(LINES)
    assert summed_up(read_paths(["gone", "in"])) == [
        "gone: cannot be read: no such file or directory",
        *TITLES,
    ]


@pytest.mark.parametrize(
    "broken",
    [b'{"title": "cut', b"garbage", b'{"other": 1}', json_lines(rest_issue(body=7)).strip()],
)
@pytest.mark.parametrize("index", range(4))
def test_a_broken_line_is_named_and_the_rest_read(read, broken, index):
    lines = LINES.splitlines()
    lines.insert(index, broken)
    found = read(b"\n".join(lines))
    assert found.pop(index).startswith(f"in:{index + 1}: ")
    assert found == TITLES


def test_a_broken_item_of_an_array_costs_only_itself(read):
    text = json.dumps(ISSUES, indent=2).replace('"number": 2,', '"number": 2')
    line = text[: text.index('"number": 2')].count("\n") + 2
    first, problem, last = read(text.encode())
    assert (first, last) == ("Café 1", "Café 3")
    assert problem.startswith(f"in:{line}: not valid JSON")


def test_what_came_before_a_cut_is_kept(read):
    *titles, problem = read(gzip.compress(LINES, compresslevel=0)[:-50])
    assert titles == TITLES[:2]
    assert "cut short" in problem


def test_without_a_site_other_records_are_still_read(read):
    problem, *titles = read(json_lines(discourse_topic(), *ISSUES), site=None)
    assert problem.startswith("in:1: ") and "--site" in problem
    assert titles == TITLES


@pytest.mark.parametrize("line", [b'{"a\n', b"[]\n"])
def test_a_file_of_bad_records_is_given_up(read, line):
    problems = read(LINES + line * 5000)[3:]
    assert len(problems) == json_records.MAX_PROBLEMS_IN_A_ROW + 1
    assert "gave up" in problems[-1]


@pytest.mark.parametrize(
    ("module", "limit", "content", "reason"),
    [
        (
            archives,
            "EXPANSION_ALLOWANCE",
            as_tar({"a": bytes(9_000_000), "b": LINES}),
            "expands to more than",
        ),
        (
            json_records,
            "MAX_LINE_CHARACTERS",
            LINES + b'{"a":"' + b"a" * 200_000,
            "in:4: the line is longer",
        ),
        (json_records, "MAX_WHOLE_CHARACTERS", b"[" + LINES * 200, "save it as JSON Lines"),
        (archives, "MAX_WHOLE_BYTES", b"https://example.org/a\n" + b"a" * 200_000, "split it"),
    ],
    ids=["expansion", "line", "array", "file"],
)
def test_input_past_a_limit_is_refused(read, monkeypatch, module, limit, content, reason):
    monkeypatch.setattr(module, limit, 100_000)
    assert reason in read(content)[-1]


def test_archives_do_not_nest_without_end(read):
    content = LINES
    for _ in range(20):
        content = as_zip({"a": content})
    assert read(content) == ["in: archives are nested more than 6 deep"]


def test_progress_reaches_the_total(read):
    read(LINES * 10)
    reports = []
    list(read_paths(["in", "in"], progress=lambda _, *report: reports.append(report)))
    assert reports == sorted(reports)
    assert reports[-1] == (20 * len(LINES) >> 10,) * 2


def fields_of(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from fields_of(value[key])


JUNK = [
    None,
    True,
    -1,
    10**30,
    1.5,
    "",
    "\ud800\0",
    "javascript:x",
    [],
    [1],
    [None],
    {},
    {"nodes": 3},
]


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.data())
def test_a_record_with_any_wrong_field_is_refused_or_fit_to_store(data):
    record = data.draw(st.sampled_from([discourse_topic, lambda: rest_issue(rest_comment(1))]))()
    holder, key = list(fields_of(record))[data.draw(st.integers(0, 17))]
    holder[key] = data.draw(st.sampled_from(JUNK))
    finding = next(json_records.read_stream([json.dumps(record)], "in", SITE))
    if isinstance(finding, Thread):
        assert all(post.url.startswith("https://") for post in finding.posts)
        assert "\\ud800" not in repr(finding) and "\\x00" not in repr(finding)
    else:
        assert isinstance(finding, Problem | Parts)


def test_a_stray_byte_in_one_record_spoils_no_other(read):
    lines = [json.dumps(issue, ensure_ascii=False) + "\n" for issue in ISSUES]
    assert read(lines[0].encode() + lines[1].encode("latin-1") + lines[2].encode()) == TITLES


def test_a_zip_entry_without_a_name_is_read(read):
    assert read(as_zip({"Q": LINES}).replace(b"\0Q", b"\0\0")) == TITLES


@pytest.mark.parametrize("first_line", ["// exported on Monday", "```json"])
def test_a_line_above_the_json_is_named_and_the_rest_read(read, first_line):
    problem, *titles = read(f"{first_line}\n{json.dumps(ISSUES, indent=2)}".encode())
    assert problem.startswith("in:1: not valid JSON")
    assert titles == TITLES


def test_numbers_may_be_saved_as_text_or_with_a_point(read):
    topics = [discourse_topic(id=7.0), discourse_topic(id="7")]
    assert (
        read(json_lines(*topics, rest_issue(comments=0.0), rest_issue(comments="0")))
        == ["It fails"] * 4
    )


@pytest.mark.parametrize("before", [b"", LINES])
def test_a_line_past_the_limit_costs_no_other(read, monkeypatch, before):
    monkeypatch.setattr(json_records, "MAX_LINE_CHARACTERS", 100_000)
    titles, skipped = read(LINES), before.count(b"\n")
    found = read(before + b'{"a":"' + b"a" * 3_000_000 + b'"}\n' + LINES + b"{broken")
    assert found[skipped].startswith(f"in:{skipped + 1}: the line is longer")
    assert found[skipped + 1 : -1] == titles
    assert found[-1].startswith(f"in:{skipped + len(titles) + 2}: not valid JSON")
