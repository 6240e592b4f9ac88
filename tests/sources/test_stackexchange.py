import json
import tarfile
import threading
import zipfile
from contextlib import closing
from xml.sax.saxutils import quoteattr

import pytest
from py7zr import SevenZipFile

from knownfix.sources import archives
from knownfix.sources.stackexchange.reader import host_of_dump
from knownfix.store.connection import readable
from knownfix.store.threads import load_thread, thread_ids

HOST = "example.stackexchange.com"
ERROR = "ImportError: libfrob.so.3: cannot open shared object file"


def row(day, **fields):
    fields = {"CreationDate": f"2024-05-{day:02}T10:00:00.123", **fields}
    return f"  <row {' '.join(f'{k}={quoteattr(str(v))}' for k, v in fields.items())} />\r\n"


def question(post_id, **fields):
    usual = {"Title": "Why <this>?", "Body": f"<pre>{ERROR}\n</pre>", "OwnerUserId": 1, "Score": 3}
    return row(1, Id=post_id, PostTypeId=1, **usual | fields)


def answer(post_id, body, **fields):
    usual = {"ParentId": 1, "Body": f"<p>{body}</p>", "ContentLicense": "CC BY-SA 4.0"}
    return row(post_id, Id=post_id, PostTypeId=2, **usual | fields)


def table(name, *rows):
    return f'\ufeff<?xml version="1.0" encoding="utf-8"?>\r\n<{name}>\r\n{"".join(rows)}</{name}>'


FILES = {
    "Comments.xml": table(
        "comments",
        row(5, Id=1, PostId=4, Text="That worked, thanks!", UserId=1, Score=2),
        row(2, Id=2, PostId=1, Text="Which version?", UserDisplayName="Former"),
    ),
    "PostLinks.xml": table(
        "postlinks",
        row(6, Id=1, PostId=5, RelatedPostId=1, LinkTypeId=3),
        row(6, Id=2, PostId=1, RelatedPostId=5, LinkTypeId=1),
    ),
    "Posts.xml": table(
        "posts",
        question(1, AcceptedAnswerId=4, Tags="<apt><c++>", AnswerCount=2, CommentCount=1),
        answer(2, "Reinstall everything.", Score=-2, OwnerUserId=3),
        row(3, Id=3, PostTypeId=5, Body="A tag's wiki"),
        answer(4, "Run <code>sudo ldconfig</code> to renew the cache.", Score=7, OwnerUserId=2),
        question(5, Tags="|apt|", ClosedDate="2024-05-06T10:00:00"),
    ),
    "Users.xml": table(
        "users", *(row(1, Id=n, DisplayName=name) for n, name in enumerate(("Ana", "Bo", "Ana"), 1))
    ),
    "Votes.xml": table("votes", row(1, Id=1, PostId=1, VoteTypeId=2)),
}


def as_folder(path, files=FILES):
    path.mkdir()
    for name, text in files.items():
        (path / name).write_bytes(text.encode())
    return [path]


def as_7z(path, files=FILES, **options):
    with SevenZipFile(f"{path}.7z", "w", **options) as archive:
        for name, text in files.items():
            archive.writestr(text, name)
    return [path.with_name(f"{path.name}.7z")]


def as_zip(path):
    with zipfile.ZipFile(f"{path} (1).zip", "w") as archive:
        for name, text in FILES.items():
            archive.writestr(f"dump/{name}", text)
    return [f"{path} (1).zip"]


def as_tar(path):
    [folder] = as_folder(path.with_name("unpacked"))
    with tarfile.open(f"{path}.tar.gz", "w:gz") as archive:
        archive.add(folder, ".")
    return [f"{path}.tar.gz"]


def as_7z_for_each_file(path):
    named = ((path.with_name(f"{path.name}-{name[:-4]}"), name) for name in FILES)
    return [as_7z(part, {name: FILES[name]})[0] for part, name in named]


def as_packed_and_unpacked(path):
    return as_7z(path) + as_folder(path)


@pytest.fixture
def stored(db_path):
    def threads():
        with closing(readable(db_path)) as conn:
            return [load_thread(conn, thread_id) for thread_id in list(thread_ids(conn))]

    return threads


@pytest.mark.parametrize(
    "saved", [as_7z, as_folder, as_zip, as_tar, as_7z_for_each_file, as_packed_and_unpacked]
)
def test_a_dump_is_read_in_every_form(call, stored, tmp_path, saved):
    result = call("add", *saved(tmp_path / HOST))
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "Added 2 threads.\n")
    asked, repeated = stored()
    assert [
        (post.url.removeprefix(f"https://{HOST}"), post.reply_to, post.author, post.likes)
        for post in asked.posts
    ] == [
        ("/q/1", "", "Ana", 3),
        ("/q/1#comment2_1", "1", "Former", 0),
        ("/a/4", "", "Bo", 7),
        ("/q/1#comment1_4", "4", "Ana", 2),
        ("/a/2", "", "Ana (3)", -2),
    ]
    assert [post.key for post in asked.posts if post.accepted] == ["4"]
    assert (asked.title, asked.tags, asked.partial) == ("Why <this>?", ("apt", "c++"), False)
    assert (asked.source.name, asked.source.licence) == (HOST, "CC BY-SA 4.0")
    assert (repeated.state, repeated.tags) == ("duplicate", ("apt",))
    assert [link.url for link in repeated.links] == [asked.url]


def test_an_answer_is_found_and_keeps_its_mark_when_the_votes_turn(call, tmp_path):
    def first_fix():
        return json.loads(call("similar", ERROR, "--json").stdout)["results"][0]["fix"]

    call("add", *as_7z(tmp_path / HOST))
    assert (first_fix()["url"], first_fix()["evidence"]) == (f"https://{HOST}/a/4", "accepted")
    assert call("mark", f"https://{HOST}/questions/1/why-this/2#2", "--fix").returncode == 0
    later = FILES | {"Posts.xml": FILES["Posts.xml"].replace('Score="-2"', 'Score="50"')}
    call("add", *as_folder(tmp_path / HOST, later))
    assert (first_fix()["url"], first_fix()["evidence"]) == (f"https://{HOST}/a/2", "moderator")


def test_show_tells_answers_from_comments(call, tmp_path):
    call("add", *as_folder(tmp_path / HOST, FILES))
    lines = call("show", f"https://{HOST}/q/1").stdout.splitlines()
    assert "#3 · Bo · 2024-05-04 · 7 votes · accepted answer" in lines
    assert any(line.endswith("in reply to #3") for line in lines)


def test_a_dump_with_no_telling_name_needs_a_site(call, stored, tmp_path):
    [dump] = as_7z(tmp_path / "dump")
    refused = call("add", dump)
    assert (refused.returncode, refused.stderr.count("--site")) == (2, 1)
    call("add", dump, "--site", f"https://{HOST}/questions")
    assert stored()[0].url == f"https://{HOST}/q/1"


@pytest.mark.parametrize(
    ("path", "site", "host"),
    [
        ("2024_unix.stackexchange.com.7z/Posts.xml", None, "unix.stackexchange.com"),
        ("Unix.Meta.StackExchange.com.7z/Posts.xml", None, "unix.meta.stackexchange.com"),
        ("ru.stackoverflow.com-Posts.7z/Posts.xml", None, "ru.stackoverflow.com"),
        ("askubuntu.com.zip/xml/Posts.xml", "https://forum.example.org", "askubuntu.com"),
        ("askubuntu.com/2024/xml/Posts.xml", None, "askubuntu.com"),
        ("askubuntu.com/other.7z/Posts.xml", "https://superuser.com/", "superuser.com"),
        ("stackexchange.com/Posts.xml", "https://serverfault.com", "serverfault.com"),
        ("qa.example.org.tar.gz/xml/Posts.xml", None, "qa.example.org"),
    ],
)
def test_the_host_comes_from_the_nearest_name(path, site, host):
    assert host_of_dump(path, site) == host


def test_posts_that_are_counted_but_absent_are_mentioned(call, tmp_path):
    posts = table("posts", question(1, AnswerCount=1), question(5, CommentCount=2), question(6))
    result = call("add", *as_folder(tmp_path / HOST, FILES | {"Posts.xml": posts}))
    assert "lacks answers or comments that it counts, under 2 questions" in result.stderr


def test_a_deleted_post_is_left_out(call, stored, tmp_path):
    deleted = {"DeletionDate": "2024-06-01T00:00:00"}
    posts = table("posts", question(1), answer(2, "Spam", **deleted), question(3, **deleted))
    call("add", *as_folder(tmp_path / HOST, {"Posts.xml": posts}))
    assert [len(thread.posts) for thread in stored()] == [1]


def test_missing_files_are_named(call, stored, tmp_path):
    [dump] = as_folder(tmp_path / HOST)
    assert "no Posts.xml" in call("add", dump / "Comments.xml").stderr
    assert "no Posts.xml" in call("add", dump / "Votes.xml").stderr
    assert "without Comments.xml" in call("add", dump / "Posts.xml").stderr
    assert (stored()[0].partial, stored()[0].author) == (True, "user1")


def test_a_bad_row_costs_only_itself(call, stored, tmp_path):
    coloured = question(3, Body="ESC[31mred").replace("ESC", "&#x1B;")
    rows = (question(1), '  <row Id="2" Body="open />\r\n', coloured, question(4, Score="many"))
    posts = table("posts", *rows, question(5)).removesuffix("</posts>")
    result = call("add", *as_folder(tmp_path / HOST, FILES | {"Posts.xml": posts}))
    assert result.returncode == 2
    assert all(said in result.stderr for said in ("Posts.xml:4:", "Posts.xml:6:", "cut short"))
    assert [thread.url[-1] for thread in stored()] == ["1", "3", "5"]


@pytest.mark.parametrize("harm", ["cut", "flipped", "locked"])
def test_a_7z_that_cannot_be_read_is_named(call, tmp_path, harm):
    [dump] = as_7z(tmp_path / HOST, password="secret" if harm == "locked" else None)
    packed = dump.read_bytes()
    harmed = {"cut": packed[:-40], "flipped": packed[:200] + b"?" * 9 + packed[209:]}
    dump.write_bytes(harmed.get(harm, packed))
    result = call("add", dump)
    assert result.returncode == 2
    assert ("password" if harm == "locked" else "damaged") in result.stderr


def test_a_7z_bomb_is_stopped_with_its_thread(call, tmp_path, monkeypatch):
    monkeypatch.setattr(archives, "EXPANSION_ALLOWANCE", 0)
    before = set(threading.enumerate())
    result = call("add", *as_7z(tmp_path / "bomb", {"zeros": "\0" * 10_000_000}))
    assert "expands to more than" in result.stderr
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def test_a_row_past_the_limit_costs_only_itself(call, stored, tmp_path, monkeypatch):
    monkeypatch.setattr("knownfix.sources.stackexchange.reader.MAX_ROW_CHARACTERS", 100_000)
    posts = table("posts", question(1, Body="a" * 3_000_000), question(2))
    (tmp_path / "Posts.xml").write_bytes(posts.encode())
    assert "the row is longer" in call("add", "Posts.xml", "--site", "example.org").stderr
    assert json.loads(call("export").stdout)["url"] == "https://example.org/q/2"
