import gzip
import json
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

import pytest
from support.loopback import BAD_GATEWAY, BOT_CHECK, DROPPED, Reply, Site
from support.mails import Letter, mbox_of, mhonarc_index, mhonarc_page, pipermail_text

LETTERS = [
    Letter("old", "2023-11-03", subject="Old trouble"),
    Letter("q", "2024-04-30", body="ld: cannot find -lwidget"),
    Letter("a", "2024-05-02", "q", "Re: Build fails", "Install libwidget.", "Maintainer"),
    Letter("spam", "2024-05-03", "q", "Re: Build fails", "Buy things.", "Seller"),
    Letter("other", "2024-05-20", subject="Other trouble"),
]
THREADS = [["old"], ["q", "a", "spam"], ["other"]]
LATE = Letter("thanks", "2024-06-01", "a", "Re: Build fails", "That worked.")


class Archive(Site):
    """A list's archive that follows `letters`, in which None is a message that was taken out."""

    def __init__(self):
        super().__init__()
        self.letters = list(LETTERS)

    def answer(self, request):
        return self.published().get(request.path) or Reply("Not found", 404)

    def months(self, spelling):
        months = {}
        for number, letter in enumerate(self.letters):
            if letter:
                months.setdefault(letter.moment.strftime(spelling), {})[number] = letter
        return months

    def asked_for(self, part):
        return [request.target for request in self.requests if part in request.target]


class Mhonarc(Archive):
    path = "/builders/"

    def published(self):
        months = self.months("%Y/%m")
        links = (f'<a href="{m[:4]}/builders-{m.replace("/", "")}/">{m}</a>' for m in months)
        pages = {self.path: f"<html>{''.join(links)}<a href='../other/2024/05/'>x</a></html>"}
        for month, letters in months.items():
            names = [f"msg{number:05}.html" for number in letters]
            folder = f"{self.path}{month}/"
            pages[f"{folder}maillist.html"] = mhonarc_index(
                *names[:2], *["mail2.html"][: len(names) > 2]
            )
            pages[f"{folder}mail2.html"] = mhonarc_index(*names[2:], "maillist.html")
            pages |= {
                folder + n: mhonarc_page(m) for n, m in zip(names, letters.values(), strict=True)
            }
        return pages


class Pipermail(Archive):
    path = "/pipermail/builders/"

    def published(self):
        pages, links = {}, []
        for month, letters in self.months("%Y-%B").items():
            text = pipermail_text(*letters.values()).encode()
            # Some servers undo the compression on the way.
            pages[f"{self.path}{month}.txt.gz"] = (
                text if "April" in month else gzip.compress(text, mtime=0)
            )
            entries = (
                f'<LI><A HREF="{n:06}.html">{m.subject}</A><I>{m.author}</I>'
                for n, m in letters.items()
            )
            pages[f"{self.path}{month}/date.html"] = f"<HTML><ul>{''.join(entries)}</ul></HTML>"
            links.append(f'<A href="{month}.txt.gz">[ Text {len(text)} bytes ]</a>')
        return pages | {self.path: f"<HTML>{''.join(links)}</HTML>"}


class HyperKitty(Archive):
    path = "/archives/list/builders@example.org/"

    def answer(self, request):
        if not request.path.startswith(f"{self.path}export/"):
            return Reply("Not found", 404)
        start, end = request.value("start", ""), request.value("end", "9999")
        letters = [letter for letter in self.letters if letter and start <= letter.day < end]
        return gzip.compress(mbox_of(*letters).encode())


class PlainFile(Archive):
    path = "/files/builders.mbox"

    def answer(self, request):
        text = mbox_of(*filter(None, self.letters))
        tag = f'"{len(text)}"'
        if request.path != self.path:
            return Reply("Not found", 404)
        return (
            Reply(status=304)
            if request.headers["If-None-Match"] == tag
            else Reply(text, headers={"ETag": tag})
        )


@pytest.fixture
def site(request):
    with request.param() as archive:
        archive.address = archive.url + archive.path
        yield archive


def on(*archives):
    return pytest.mark.parametrize("site", archives, indirect=True)


@pytest.fixture
def stored(db_path):
    def names_by_thread():
        with closing(sqlite3.connect(db_path)) as conn:
            rows = conn.execute(
                "SELECT thread_id, posts.key FROM posts JOIN threads ON threads.id = thread_id"
                " ORDER BY threads.created_at, number"
            ).fetchall()
        return [
            [key[4:].partition("@")[0] for _, key in posts]
            for _, posts in groupby(rows, itemgetter(0))
        ]

    return names_by_thread


def succeeds(result):
    assert result.returncode == 0, result.stderr
    return result


@on(Mhonarc, Pipermail, HyperKitty, PlainFile)
def test_a_list_is_added_and_kept_current_with_few_requests(site, run, stored):
    site.fail("/builders", BAD_GATEWAY, DROPPED)
    succeeds(run("add", site.address))
    assert stored() == THREADS

    site.requests.clear()
    succeeds(run("sync"))
    assert len(site.requests) <= 5
    assert not site.asked_for("msg") + site.asked_for("2023")

    site.letters.append(LATE)
    succeeds(run("sync"))
    assert stored() == [["old"], ["q", "a", "spam", "thanks"], ["other"]]


@on(Mhonarc, Pipermail, HyperKitty, PlainFile)
def test_limit_and_since_take_the_newest_and_a_later_run_the_rest(site, run, stored):
    succeeds(run("add", site.address, "--limit", 1))
    assert stored() == [["other"]]
    succeeds(run("sync", "--since", "2024-04-01"))
    assert stored() == THREADS[1:]
    succeeds(run("sync"))
    assert stored() == THREADS


@on(Mhonarc, Pipermail, PlainFile)
def test_a_full_sync_finds_edits_and_deletions(site, run, stored):
    succeeds(run("add", site.address))
    site.letters[0] = replace(LETTERS[0], body="Redacted!")
    site.letters[3] = None
    succeeds(run("sync", "--full"))
    assert stored() == [["old"], ["q", "a"], ["other"]]
    assert "Redacted!" in run("export").stdout


@pytest.mark.parametrize(
    ("site", "page"),
    [
        (Mhonarc, "2024/05/msg00002.html"),
        (Pipermail, "2024-May/000002.html"),
        (HyperKitty, "message/"),
    ],
    indirect=["site"],
)
def test_a_message_links_to_its_page(site, page, run):
    succeeds(run("add", site.address))
    thread = json.loads(run("export").stdout.splitlines()[1])
    assert thread["source"] == "builders"
    assert thread["posts"][1]["url"].startswith(site.address + page)


@on(Mhonarc)
def test_a_killed_sync_resumes_without_asking_twice(site, run, start, stored):
    def kill(request):
        process.kill()
        killed.set()

    killed = threading.Event()
    site.fail("msg00002", kill)
    process = start("add", site.address)
    assert killed.wait(60) and process.wait() < 0
    succeeds(run("sync"))
    assert stored() == THREADS
    assert len(site.asked_for("msg00004")) == 1


@pytest.mark.parametrize("page", [BOT_CHECK, Reply("<html>Please enable scripts.</html>")])
@pytest.mark.parametrize(
    ("site", "part"),
    [(Mhonarc, "msg00003"), (Mhonarc, "04/maillist"), (Pipermail, "April")],
    indirect=["site"],
)
def test_a_bot_check_stops_the_sync_and_loses_nothing(site, part, page, run, stored):
    site.fail(part, page)
    refused = run("add", site.address)
    assert refused.returncode != 0 and "bot check" in " ".join(refused.stderr.split())
    assert not site.asked_for("2023")
    succeeds(run("sync"))
    assert stored() == THREADS


@on(Pipermail)
def test_a_damaged_month_does_not_keep_the_others_out(site, run, stored):
    site.fail("May.txt.gz", Reply(site.published()[f"{site.path}2024-May.txt.gz"][:60]))
    result = run("add", site.address)
    assert result.returncode != 0 and "2024-May.txt.gz" in result.stderr
    assert stored() == [["old"], ["q"]]


@on(HyperKitty)
def test_a_list_without_exports_says_what_to_do(site, run):
    site.fail("export", Reply("Archive download disabled.", 400))
    assert "Ask the list's owner for an mbox" in " ".join(run("add", site.address).stderr.split())


@pytest.mark.parametrize(
    ("site", "place", "threads"),
    [
        (Mhonarc, "2024/05/maillist.html", [["a", "spam"], ["other"]]),
        (Pipermail, "2024-May/date.html", [["a", "spam"], ["other"]]),
        (Pipermail, "2024-April.txt.gz", [["q"]]),
        (HyperKitty, "export/any.mbox.gz?start=2024-05-10&end=2024-06-01", [["other"]]),
    ],
    indirect=["site"],
)
def test_one_period_can_be_added(site, place, threads, run, stored):
    succeeds(run("add", site.address + place))
    assert stored() == threads


def test_a_message_brings_its_thread(run, stored):
    pages = {
        "/builders/msg00001.html": mhonarc_page(LETTERS[1], follow_ups=["msg00002.html"]),
        "/builders/msg00002.html": mhonarc_page(LETTERS[2], follow_ups=["msg00001.html"]),
    }
    with Site(pages) as site:
        succeeds(run("add", f"{site.url}/builders/msg00001.html"))
    assert stored() == [["q", "a"]]


@pytest.mark.parametrize(
    "indexes",
    [
        {"": "2024/builders-2024/threads.html", "2024/maillist.html": "msg00001.html"},
        {
            "": "2024/threads.html",
            "2024/threads.html": "thrd2.html",
            "2024/thrd2.html": "msg00001.html",
        },
        {"": "2024/", "2024/": "05/", "2024/05/maillist.html": "msg00001.html"},
        {"": "2024-05/index.html", "2024-05/index.html": "msg00001.html"},
    ],
)
def test_other_layouts_of_mhonarc_are_walked(indexes, run, stored):
    pages = {f"/builders/{path}": mhonarc_index(link) for path, link in indexes.items()}
    pages[f"{list(pages)[-1].rpartition('/')[0]}/msg00001.html"] = mhonarc_page(LETTERS[1])
    with Site(pages) as site:
        succeeds(run("add", f"{site.url}/builders/"))
    assert stored() == [["q"]]
