"""One bad item costs only itself, is named, and fails every sync until it is had."""

import json
from dataclasses import replace

import pytest
from support.list_archives import HyperKitty, Mhonarc, Pipermail
from support.loopback import BAD_GATEWAY, Reply, Site
from support.mails import Letter, mbox_of, signed

LETTERS = [
    Letter("old", "2022-11-03", subject="Old trouble", body="old"),
    Letter("q", "2024-04-30", body="q"),
    Letter("a", "2024-05-02", "q", "Re: Build fails", "a", "Maintainer"),
    Letter("thanks", "2024-05-02", "a", "Re: Build fails", "thanks"),
    Letter("other", "2024-05-02", subject="Other trouble", body="other"),
    Letter("new", "2024-09-20", subject="New trouble", body="new"),
]
ALL = ["new", "old", "other", "q a thanks"]
CHALLENGE = "<html><title>I Challenge Thee</title></html>"
ENCRYPTED = replace(signed(LETTERS[4]), body="MAsGCSqGSIb3DQEHAw==")


@pytest.fixture
def stored(call):
    def bodies():
        threads = map(json.loads, call("export").stdout.splitlines())
        return sorted(" ".join(post["text"] for post in thread["posts"]) for thread in threads)

    return bodies


@pytest.fixture
def fails_until_mended(call, stored):
    """Add the site, and hold it to the rule for what is named as missing."""

    def check(site, name, meanwhile):
        for command in (["add", site.url + site.path], ["sync"]):
            done = call(*command)
            assert done.returncode == 2
            assert name in unwrapped(done.stderr) and name in unwrapped(call("status").stdout)
            assert stored() == meanwhile
        site.pages.clear()
        site.letters = LETTERS
        assert call("sync").returncode == 0
        assert name not in unwrapped(call("status").stdout)
        assert stored() == ALL

    return check


def unwrapped(output):
    return "".join(output.split())


def test_a_mail_that_hyperkitty_cannot_export_comes_from_its_api(call, stored):
    with HyperKitty(LETTERS) as site:
        site.unexportable = ["a"]
        assert call("add", site.url + site.path).returncode == 0
    assert stored() == ALL


@pytest.mark.parametrize(
    ("refused", "name", "meanwhile"),
    [
        ("{api}email/a/", "2024-05-02/a", ["new", "old", "other", "q", "thanks"]),
        ("{api}thread/q/emails/", "2024-05-02/q", ["new", "old", "other", "q"]),
        ("{path}2024/5/2/", "2024-05-02", ["new", "old", "q"]),
    ],
)
def test_what_hyperkitty_gives_in_no_way_is_named(refused, name, meanwhile, fails_until_mended):
    with HyperKitty(LETTERS) as site:
        site.unexportable = ["a"]
        site.pages[refused.format(api=site.api, path=site.path)] = Reply("No", 403)
        fails_until_mended(site, name, meanwhile)


def test_a_day_whose_page_omits_the_bad_mail_is_named(fails_until_mended):
    with HyperKitty(LETTERS) as site:
        site.unexportable = ["a"]
        site.pages[f"{site.path}2024/5/2/"] = f'<a href="{site.path}thread/other/">x</a>'
        fails_until_mended(site, "2024-05-02", ["new", "old", "other", "q"])


def test_a_hyperkitty_that_is_down_is_not_asked_for_every_day(call):
    with HyperKitty(LETTERS) as site:
        site.fail("export", *[Reply(b"")] * 100)
        assert call("add", site.url + site.path).returncode == 2
        assert len(site.asked_for("export")) == 2


def test_hyperkitty_is_found_by_its_list_id(call, stored):
    with HyperKitty(LETTERS) as site:
        assert call("add", site.url + site.path.replace("@", ".")).returncode == 0
    assert stored() == ALL


@pytest.mark.parametrize("path", ["/builders/", "/builders/2024/05/maillist.html"])
@pytest.mark.parametrize(
    "check",
    [
        Reply(CHALLENGE),
        Reply(status=302, headers={"Location": "/.internal/challenge.html"}),
        Reply(status=202),
    ],
)
def test_a_bot_check_is_called_one(path, check, call):
    with Site({"/.internal/challenge.html": CHALLENGE}) as site:
        site.fail("/builders", *[check] * 20)
        done = call("add", site.url + path)
    assert done.returncode == 2
    assert "botcheck" in unwrapped(done.stderr)
    assert "Discourse" not in done.stderr and "key" not in done.stderr


@pytest.mark.parametrize(
    "folder", [Reply("No", 404), Reply("No", 403), Reply("<html>Index of /2024</html>")]
)
def test_a_month_with_no_index_is_no_failure(folder, call, stored):
    with Mhonarc(LETTERS) as site:
        site.pages[site.path] = site.published()[site.path] + '<a href="2024/builders-202408/">'
        site.pages[f"{site.path}2024/builders-202408/"] = folder
        assert call("add", site.url + site.path).returncode == 0
        assert call("sync").returncode == 0
    assert stored() == ALL


def test_the_mail_of_a_month_with_no_index_is_found_by_its_numbers(call, stored):
    with Mhonarc(LETTERS) as site:
        site.pages[f"{site.path}2024/05/maillist.html"] = Reply("No", 404)
        assert call("add", site.url + site.path).returncode == 0
    assert stored() == ALL


@pytest.mark.parametrize(
    ("page", "name", "meanwhile"),
    [
        ("2022/11/msg00000.html", "msg00000", ALL[:1] + ALL[2:]),
        ("2022/11/maillist.html", "2022/11/", ALL[:1] + ALL[2:]),
        ("2024/05/mail2.html", "mail2.html", ["new", "old", "q a thanks"]),
    ],
)
def test_a_refused_page_of_mhonarc_is_named(page, name, meanwhile, fails_until_mended):
    with Mhonarc(LETTERS) as site:
        site.pages[site.path + page] = Reply("No", 403)
        fails_until_mended(site, name, meanwhile)


def test_three_refused_mails_in_a_row_do_not_bar_older_ones(fails_until_mended):
    with Mhonarc(LETTERS) as site:
        site.pages |= {f"{site.path}2024/05/msg0000{n}.html": Reply("No", 403) for n in (2, 3, 4)}
        fails_until_mended(site, "msg00003", ["new", "old", "q"])


def test_a_refused_volume_is_named(fails_until_mended):
    with Pipermail(LETTERS) as site:
        site.pages[f"{site.path}2022-November.txt.gz"] = Reply(b"")
        fails_until_mended(site, "2022-November", ALL[:1] + ALL[2:])


def test_a_volumes_mail_does_not_wait_for_its_index(call, stored):
    with Pipermail(LETTERS) as site:
        site.fail("2022-November/date.html", *[BAD_GATEWAY] * 5)
        assert call("add", site.url + site.path).returncode == 2
        assert stored() == ALL
        assert call("sync").returncode == 0
    assert "2022-November/000000.html" in call("export").stdout


@pytest.mark.parametrize(("archive", "name"), [(Pipermail, "2024-May"), (HyperKitty, "/other")])
def test_an_encrypted_mail_is_named(archive, name, fails_until_mended):
    with archive([*LETTERS[:4], ENCRYPTED, LETTERS[5]]) as site:
        fails_until_mended(site, name, ["new", "old", "q a thanks"])


def test_a_signed_mail_is_unwrapped_and_an_encrypted_one_reported(call, stored, tmp_path):
    (tmp_path / "list.mbox").write_text(mbox_of(signed(LETTERS[0]), ENCRYPTED))
    done = call("add", "list.mbox")
    assert done.returncode == 2 and "encrypted" in done.stderr
    assert stored() == ["old"]
