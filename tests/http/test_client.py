import gzip

import httpx
import pytest
from support.loopback import Reply, Site

from knownfix.exceptions import FetchError, InputError
from knownfix.http.client import Http
from knownfix.http.transport import ForbiddenByRobotsError, RefusedError, UnavailableError
from knownfix.http.urls import Key, secret_in
from knownfix.sources.discourse.api import Forum

SITE = "https://forum.example.org"
NOON = {"date": "Mon, 01 Jan 2024 12:00:00 GMT"}
SPENT_FOR_TEN_MINUTES = NOON | {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1704111000"}


class Script:
    """A client whose answers are given in advance, and whose waits are only noted."""

    def __init__(self, *answers, robots=""):
        self.requests, self.waits, self.pauses = [], [], []
        self._answers = list(answers)
        self._robots = robots
        self.http = Http(self._wait, httpx.MockTransport(self._answer))

    def _wait(self, seconds, reason):
        (self.waits if reason else self.pauses).append(round(seconds))

    def _answer(self, request):
        if request.url.path == "/robots.txt":
            return httpx.Response(200, text=self._robots)
        self.requests.append(request)
        answer = self._answers.pop(0) if self._answers else httpx.Response(200, text="done")
        if isinstance(answer, Exception):
            raise answer
        return answer


def redirect(location):
    return httpx.Response(302, headers={"location": location})


@pytest.mark.parametrize(
    ("status", "headers", "body", "waits"),
    [
        (429, {"retry-after": "7"}, None, [7, 7]),
        (429, NOON | {"retry-after": "Mon, 01 Jan 2024 12:00:30 GMT"}, None, [30, 30]),
        (429, {}, {"extras": {"wait_seconds": 9}}, [9, 9]),
        (429, {}, None, [15, 30]),
        (429, {"retry-after": "nan"}, None, [15, 30]),
        (503, {"retry-after": "40"}, None, [40, 40]),
        (403, SPENT_FOR_TEN_MINUTES, {"message": "API rate limit exceeded"}, [601, 601]),
        (403, {}, {"message": "You have exceeded a secondary rate limit"}, [60, 120]),
        (200, SPENT_FOR_TEN_MINUTES, {"errors": [{"type": "RATE_LIMITED"}]}, [601, 601]),
        (
            200,
            SPENT_FOR_TEN_MINUTES | {"x-ratelimit-remaining": "3"},
            {"errors": [{"type": "RATE_LIMIT"}]},
            [60, 120],
        ),
    ],
)
def test_every_form_of_limit_is_waited_out(status, headers, body, waits):
    script = Script(*(httpx.Response(status, headers=headers, json=body) for _ in waits))
    assert script.http.get(SITE).content == b"done"
    assert script.waits == waits


def test_the_last_request_of_a_quota_is_followed_by_a_wait():
    script = Script(httpx.Response(200, headers=SPENT_FOR_TEN_MINUTES))
    script.http.get(SITE)
    assert script.waits == []
    script.http.get(SITE)
    assert script.waits == [601]


def test_a_pause_of_days_is_left_to_a_later_run():
    with pytest.raises(FetchError, match="pause of 48 hours"):
        Script(httpx.Response(429, headers={"retry-after": "172800"})).http.get(SITE)


def test_any_other_403_is_a_refusal():
    script = Script(httpx.Response(403, json={"message": "Blocked"}))
    with pytest.raises(RefusedError, match=r"HTTP 403 \(Blocked\)"):
        script.http.get(SITE)
    assert script.waits == []


def test_failures_are_retried_ever_more_slowly_and_then_reported():
    script = Script(httpx.ReadTimeout("slow"), *(httpx.Response(502) for _ in range(4)))
    with pytest.raises(UnavailableError, match=r"/t/1 keeps failing: HTTP 502"):
        script.http.get(f"{SITE}/t/1?token=hidden")
    assert script.waits == [2, 4, 8, 16]


def test_robots_txt_is_obeyed_with_its_wildcards_and_delay():
    script = Script(robots="User-agent: *\nDisallow: /tag/*/l\nCrawl-delay: 5\n")
    script.http.get(f"{SITE}/tag/cuda.json")
    with pytest.raises(ForbiddenByRobotsError):
        script.http.get(f"{SITE}/tag/cuda/l/latest")
    assert (len(script.requests), script.pauses) == (1, [5])
    assert script.requests[0].headers["user-agent"].startswith("knownfix/")


def test_each_host_is_paced_on_its_own():
    script = Script()
    script.http.set_delay("https://slow.example.org", 30)
    for url in (SITE, "https://slow.example.org", SITE, "https://slow.example.org"):
        script.http.get(url, robots=False)
    assert script.pauses == [1, 30]


@pytest.mark.parametrize(
    "elsewhere", ["https://other.example.org", "http://forum.example.org", f"{SITE}:8443"]
)
def test_a_key_goes_to_its_own_origin_alone(elsewhere):
    key = Key(SITE, "secret", {"Api-Key": "secret"})
    script = Script(redirect("/moved"), redirect(elsewhere), redirect(f"{SITE}/back"))
    script.http.get(SITE, key=key)
    script.http.get(elsewhere, key=key)
    carried = ["api-key" in request.headers for request in script.requests]
    assert carried == [True, True, False, False, False]


@pytest.mark.parametrize(
    "location", ["/again", "file:///notes.txt", "http://localhost/", "http://["]
)
def test_a_redirect_that_leads_nowhere_is_an_error(location):
    with pytest.raises(UnavailableError, match="redirects"):
        Script(*(redirect(location) for _ in range(20))).http.get(SITE)


def test_the_size_cap_holds_after_decompression():
    packed = Reply(gzip.compress(bytes(3 << 20)), headers={"Content-Encoding": "gzip"})
    with Site({"/big": packed}) as site, pytest.raises(UnavailableError, match="limit of 2 MB"):
        Http().get(f"{site.url}/big", max_bytes=2 << 20)


@pytest.mark.parametrize("proxy", ["socks://me:hush-1@127.0.0.1:1", "http://me:hush-1@[::1"])
def test_an_unusable_proxy_is_refused_without_being_quoted(monkeypatch, proxy):
    monkeypatch.setenv("https_proxy", proxy)
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(InputError, match="HTTPS_PROXY") as refusal:
        Http()
    assert "hush-1" not in str(refusal.value)


def test_a_malformed_key_is_refused_without_being_quoted(monkeypatch):
    monkeypatch.setenv("FORUM_KEY", "first\nsecond")
    with pytest.raises(InputError, match="FORUM_KEY") as refusal:
        secret_in("FORUM_KEY")
    assert "second" not in str(refusal.value)


@pytest.mark.parametrize(("secret", "delay", "pause"), [("", None, 1), ("k", None, 2), ("k", 1, 1)])
def test_a_forums_key_takes_half_of_what_all_its_keys_may_ask(secret, delay, pause):
    script = Script(*[httpx.Response(200, json={})] * 2)
    if delay:
        script.http.set_delay(SITE, delay)
    forum = Forum(SITE, script.http, secret)
    forum.get("/latest.json")
    forum.get("/latest.json")
    assert script.pauses[-1] == pause
