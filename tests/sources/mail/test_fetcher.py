import gzip
import threading
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import pytest
from support.list_archives import HyperKitty, Mhonarc, Pipermail, PlainFile
from support.loopback import BAD_GATEWAY, BOT_CHECK, DROPPED, Reply, Site
from support.mails import Letter, mbox_of, mhonarc_index, mhonarc_page, names_in, pipermail_page

from knownfix.ingest.config import SourceConfig
from knownfix.ingest.sync import Scope, sync_all
from knownfix.store.connection import readable, writable
from knownfix.store.threads import load_thread, thread_ids

LETTERS = [
    Letter("old", "2023-11-03", subject="Old trouble"),
    Letter("q", "2024-04-30", body="ld: cannot find -lwidget"),
    Letter("a", "2024-05-02", "q", "Re: Build fails", "Install libwidget.", "Maintainer"),
    Letter("spam", "2024-05-03", "q", "Re: Build fails", "Buy things.", "Seller"),
    Letter("other", "2024-05-20", subject="Other trouble"),
]
THREADS = [["old"], ["q", "a", "spam"], ["other"]]
LATE = Letter("thanks", "2024-06-01", "a", "Re: Build fails", "That worked.")


@pytest.fixture
def site(request):
    with request.param(LETTERS) as archive:
        archive.address = archive.url + archive.path
        yield archive


def on(*archives):
    return pytest.mark.parametrize("site", archives, indirect=True)


@pytest.fixture
def threads(db_path):
    def load():
        with closing(readable(db_path)) as conn:
            return [load_thread(conn, thread_id) for thread_id in thread_ids(conn)]

    return load


@pytest.fixture
def stored(threads):
    return lambda: list(map(names_in, threads()))


@pytest.fixture
def sync(db_path):
    """Sync an address in this process, which is quicker than the command. Gives the failures."""

    def sync_address(address, **scope):
        with writable(db_path) as db:
            (result,) = sync_all(db, [SourceConfig(address)], Scope(adding=True, **scope), Mock())
        return " ".join([result.failure, *map(str, result.missing)]).strip()

    return sync_address


def succeeds(result):
    assert result.returncode == 0, result.stderr
    return result


@on(Mhonarc, Pipermail, HyperKitty, PlainFile)
def test_the_command_adds_a_list(site, call, stored):
    succeeds(call("add", site.address))
    assert stored() == THREADS


@on(Mhonarc, Pipermail, HyperKitty, PlainFile)
def test_a_list_is_added_and_kept_current_with_few_requests(site, sync, stored):
    site.fail("/builders", BAD_GATEWAY, DROPPED)
    assert not sync(site.address)
    assert stored() == THREADS

    site.requests.clear()
    assert not sync(site.address)
    assert len(site.requests) <= 5 + len(LETTERS)  # each is rechecked

    site.letters.append(LATE)
    assert not sync(site.address)
    assert stored() == [["old"], ["q", "a", "spam", "thanks"], ["other"]]


@on(Mhonarc, Pipermail, HyperKitty, PlainFile)
def test_limit_and_since_take_the_newest_and_a_later_run_the_rest(site, sync, stored):
    assert not sync(site.address, limit=1)
    assert stored() == [["other"]]
    assert not sync(site.address, since="2024-04-01T00:00:00Z")
    assert stored() == THREADS[1:]
    assert not sync(site.address)
    assert stored() == THREADS


@on(Mhonarc, Pipermail, HyperKitty, PlainFile)
@pytest.mark.parametrize("runs", [[{"full": True}], [{}, {}]], ids=["full", "plain"])
def test_edits_and_deletions_are_found(site, runs, sync, stored, threads):
    assert not sync(site.address)
    site.letters[0] = replace(LETTERS[0], body="#" * len(LETTERS[0].body))
    site.letters[3] = None
    for scope in runs:
        assert not sync(site.address, **scope)
    assert stored() == [["old"], ["q", "a"], ["other"]]
    assert threads()[0].posts[0].body == site.letters[0].body


@on(Mhonarc, Pipermail, PlainFile)
def test_an_archive_that_is_being_rebuilt_loses_no_mail(site, sync, stored):
    assert not sync(site.address)
    site.letters[3] = None
    site.fail("/msg", *[Reply("Not found", 404)] * 50)
    sync(site.address)
    assert stored() == THREADS


@on(HyperKitty)
@pytest.mark.parametrize("part", ["start=2024-05-01", "export"])
def test_an_export_that_lacks_mails_deletes_none(site, part, sync, stored):
    assert not sync(site.address)
    content = "" if part == "export" else mbox_of(LETTERS[-1])
    site.fail(part, *[gzip.compress(content.encode())] * 20)
    assert not sync(site.address)
    assert stored() == THREADS


@pytest.mark.parametrize(
    ("site", "page"),
    [
        (Mhonarc, "2024/05/msg00002.html"),
        (Pipermail, "2024-May/000002.html"),
        (HyperKitty, "message/"),
    ],
    indirect=["site"],
)
def test_a_message_links_to_its_page(site, page, sync, threads):
    assert not sync(site.address)
    thread = threads()[1]
    assert thread.source.name == "builders"
    assert thread.posts[1].url.startswith(site.address + page)


@on(Mhonarc)
def test_a_killed_sync_resumes_where_it_was(site, call, start, stored):
    def kill(request):
        process.kill()
        killed.set()

    killed = threading.Event()
    site.fail("msg00002", kill)
    process = start("add", site.address)
    assert killed.wait(60) and process.wait() < 0
    site.requests.clear()
    succeeds(call("sync"))
    assert stored() == THREADS
    assert site.asked_for("msg")[0].endswith("msg00002.html")


@pytest.mark.parametrize(
    ("site", "part"),
    [(Mhonarc, "msg00003"), (Mhonarc, "04/maillist"), (Pipermail, "April")],
    indirect=["site"],
)
def test_a_bot_check_stops_the_sync_and_loses_nothing(site, part, sync, stored):
    site.fail(part, BOT_CHECK)
    assert "bot check" in sync(site.address)
    assert not site.asked_for("2023")
    assert not sync(site.address)
    assert stored() == THREADS


@on(Mhonarc)
def test_an_unknown_kind_of_bot_check_stops_the_sync_after_three_pages(site, sync, stored):
    def start_checking(request):
        site.fail("/builders", *[check] * 20)
        return check

    check = Reply("<html>Please enable scripts.</html>")
    site.fail("msg", start_checking)
    assert "bot check" in sync(site.address)
    assert not site.asked_for("2024/04")
    site.recover()
    assert not sync(site.address)
    assert stored() == THREADS


@pytest.mark.parametrize("page", [Reply("Withheld", 403), Reply("<html>Withheld</html>")])
@pytest.mark.parametrize(
    ("site", "path"),
    [(Mhonarc, "2024/04/msg00001.html"), (Pipermail, "2024-April.txt.gz")],
    indirect=["site"],
)
def test_one_withheld_page_does_not_bar_the_way_to_older_mail(site, path, page, sync, stored):
    site.pages[site.path + path] = page
    assert path in sync(site.address)
    assert stored() == [["old"], ["a", "spam"], ["other"]]


@on(Mhonarc)
def test_a_limit_counts_threads_and_not_their_messages(site, sync, stored):
    assert not sync(site.address, limit=3)
    assert stored() == THREADS


@on(Mhonarc)
def test_a_server_that_fails_at_unknown_paths_is_still_recognised(site, sync, stored):
    site.pages[f"{site.path}latest.json"] = BAD_GATEWAY
    assert not sync(site.address)
    assert stored() == THREADS


@on(Pipermail)
def test_a_mail_that_moves_to_another_volume_is_not_deleted(site, sync, stored):
    site.letters.append(Letter("misfiled", "2024-04-29", subject="Misfiled"))
    assert not sync(site.address)
    site.letters[-1] = replace(site.letters[-1], day="2024-05-01")
    assert not sync(site.address, full=True)
    assert ["misfiled"] in stored()


@on(HyperKitty)
def test_an_export_that_is_cut_short_is_asked_for_in_halves(site, sync, stored):
    def cut_if_large(request):
        export = site.answer(request)
        return export[:-20] if gzip.decompress(export).count(b"Subject:") > 3 else export

    site.fail("export", *[cut_if_large] * 100)
    assert not sync(site.address)
    assert stored() == THREADS


@on(Pipermail)
def test_a_damaged_month_does_not_keep_the_others_out(site, sync, stored):
    site.fail("May.txt.gz", Reply(site.published()[f"{site.path}2024-May.txt.gz"][:60]))
    assert "2024-May.txt.gz" in sync(site.address)
    assert stored() == [["old"], ["q"]]


@on(Pipermail)
def test_missing_months_are_reported_and_do_not_end_the_walk(site, sync, stored):
    missing = "".join(f'<a href="{year}.txt.gz">x</a>' for year in range(2025, 2035))
    site.pages[site.path] = site.published()[site.path].replace("<HTML>", f"<HTML>{missing}")
    assert "2025.txt.gz" in sync(site.address)
    assert stored() == THREADS


@on(HyperKitty)
def test_a_list_without_exports_says_what_to_do(site, sync):
    site.fail("export", Reply("Archive download disabled.", 400))
    assert "Ask the list's owner for an mbox" in sync(site.address)


@pytest.mark.parametrize(
    ("site", "period", "expected"),
    [
        (Mhonarc, "2024/05/maillist.html", [["a", "spam"], ["other"]]),
        (Pipermail, "2024-May/date.html", [["a", "spam"], ["other"]]),
        (Pipermail, "2024-April.txt.gz", [["q"]]),
        (HyperKitty, "export/any.mbox.gz?start=2024-05-10&end=2024-06-01", [["other"]]),
    ],
    indirect=["site"],
)
def test_one_period_can_be_added(site, period, expected, sync, stored):
    assert not sync(site.address + period)
    assert stored() == expected


@on(Pipermail)
def test_pipermail_is_known_under_another_path(site, sync, stored):
    site.path = "/archives/builders/"
    site.pages |= {
        f"{site.path}2024-May/thread.html": "<HTML>generated by\n Pipermail</HTML>",
        f"{site.path}2023-November/000000.html": pipermail_page(LETTERS[0]),
    }
    assert not sync(f"{site.url}{site.path}2024-May/thread.html")
    assert not sync(f"{site.url}{site.path}2023-November/000000.html")
    assert stored() == [["old"], ["a", "spam"], ["other"]]


def test_a_message_brings_its_thread(sync, stored):
    pages = {
        "/builders/msg00001.html": mhonarc_page(LETTERS[1], follow_ups=["msg00002.html"]),
        "/builders/msg00002.html": mhonarc_page(LETTERS[2], follow_ups=["msg00001.html"]),
    }
    with Site(pages) as site:
        assert not sync(f"{site.url}/builders/msg00001.html")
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
def test_other_layouts_of_mhonarc_are_walked(indexes, sync, stored):
    pages = {f"/builders/{path}": mhonarc_index(link) for path, link in indexes.items()}
    pages[f"{list(pages)[-1].rpartition('/')[0]}/msg00001.html"] = mhonarc_page(LETTERS[1])
    with Site(pages) as site:
        assert not sync(f"{site.url}/builders/")
    assert stored() == [["q"]]


@pytest.mark.parametrize(
    ("site", "barred"),
    [(Mhonarc, "2024/05/msg00004"), (Mhonarc, "2024/05/"), (Pipermail, "2024-May")],
    indirect=["site"],
)
def test_a_page_that_robots_may_not_read_does_not_bar_older_mail(site, call, stored, barred):
    site.pages["/robots.txt"] = f"User-agent: *\nDisallow: {site.path}{barred}\n"
    result = call("add", site.address)
    assert (result.returncode, "robots.txt" in result.stderr) == (2, True)
    assert ["old"] in stored()


@on(Mhonarc)
def test_a_mail_with_no_page_is_missing_while_the_index_lists_it(site, call, stored):
    site.pages[f"{site.path}2024/05/msg00004.html"] = Reply("Not found", 404)
    call("add", site.address)
    again = call("sync")
    assert (again.returncode, again.stdout, stored()) == (2, "", THREADS[:2])
    site.letters[4] = None
    succeeds(call("sync"))
