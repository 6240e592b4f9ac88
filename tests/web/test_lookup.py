"""The paste box and its answers, as a page and as JSON."""

import json
from dataclasses import replace

import jsonschema
import pytest
from support.databases import store
from support.site_threads import DISK_FULL, EXPORT, LOG, NO_YAML, UNSOLVED, fenced, topic

from knownfix import KnowledgeBase
from knownfix.ingest.bundle import bundled
from knownfix.model.thread import Source
from knownfix.store.connection import writable


def picked(response):
    return response.page.select_one(".your-error code").text


def titles(response):
    return [link.text for link in response.page.select(".threads a")]


@pytest.fixture
def offer(monkeypatch):
    """Have every result offered, or none, whatever its chance."""
    similar = KnowledgeBase.similar

    def decide(offered):
        def decided(*arguments, **options):
            answer = similar(*arguments, **options)
            results = [replace(r, offered=offered) for r in answer.results]
            return replace(answer, results=results, advice=answer.advice if offered else ())

        monkeypatch.setattr(KnowledgeBase, "similar", decided)

    return decide


@pytest.mark.parametrize("path", ["/", "/-/similar"])
def test_the_home_page_has_a_posting_form_and_says_what_it_covers(site, path):
    page = site.page(path)
    assert page.select_one("form[method=post][action='/-/similar'] textarea[name=text]")
    assert "6 threads from 2 sources" in page.text
    assert "a few words work too" in page.text


def test_each_offered_error_finds_its_thread(site):
    offered = [button["value"] for button in site.page("/").select(".choices button")]
    assert len(offered) >= 3
    for line in offered:
        assert site.paste(line).page.select_one(".matching .facts span").text == "same error"


def test_a_remedy_has_its_evidence_its_code_and_its_thread(site):
    page = site.paste(LOG, before="2024-04").page
    assert page.h1.text == "Others had this, and here is what fixed it."
    assert page.select_one(".your-error code").text == DISK_FULL
    fix = page.select_one(".remedy .fix")
    assert all(fact in fix.text for fact in ("accepted answer", "maintainer", "2024-03-01"))
    assert fix.select_one("pre").text == "export TMPDIR=/data/tmp"
    assert fix.select_one("a[href='https://forum.example.org/t/topic/1/2']")
    assert page.select_one(".remedy .title").text == "Export stops halfway"


def test_a_fix_links_to_its_post_here_even_if_it_has_no_address_on_the_web(site):
    [link] = site.paste(NO_YAML).page.select_one(".remedy .fix").select("a")
    path, _, anchor = link["href"].partition("#")
    assert "pip install PyYAML" in site.page(path).find(id=anchor).text


def test_threads_that_are_not_offered_are_a_line_each_with_no_fix(site, offer):
    offer(False)
    page = site.paste(LOG).page
    assert page.h1.text.startswith("This message has many causes")
    assert "Export stops halfway" in page.select_one(".loose").text
    assert "TMPDIR" not in page.text


def test_what_nobody_vouched_for_is_not_called_a_fix(site, database):
    store(database, topic(7, "Lens once more", fenced(UNSOLVED), "Try this:\n\n```\nlensctl reset\n```", accepted=2))  # fmt: skip
    with writable(database) as db:
        db.execute("UPDATE passages SET quotation = json_set(quotation, '$.evidence', 'suggested'), known = 0")  # fmt: skip
    page = site.paste(UNSOLVED).page
    assert "not confirmed" in page.h1.text
    assert "lensctl" in page.select_one(".fix.maybe").text
    assert not page.select(".fix.good")


def test_a_fix_names_its_release_and_says_whether_you_have_it(site, database):
    error = "KeyError: 'shutter_speed'"
    store(database, topic(7, "Shutter", f"I use reel 1.0.0.\n\n{fenced(error)}", "Upgrade.", accepted=2, source=Source("acme/reel", "github")))  # fmt: skip
    with writable(database) as db:
        db.execute("UPDATE passages SET quotation = json_set(quotation, '$.fixed_in', '1.2')")
    assert site.paste(error).page.select_one(".release").text == "Fixed in 1.2."
    page = site.paste(error, have="reel=1.1, python=3.12").page
    assert page.select_one(".release").text == "Fixed in 1.2. You have 1.1: upgrade."
    assert page.select_one("[name=have]")["value"] == "reel=1.1, python=3.12"


def test_a_change_with_no_release_names_its_day(site, database):
    with writable(database) as db:
        db.execute("UPDATE passages SET quotation = json_set(quotation, '$.evidence', 'merged')")
    page = site.paste(DISK_FULL, before="2024-04").page
    assert page.find(string="Use a version from after 2024-03-01.")


def test_a_picked_error_does_not_stick_to_the_next_paste(site):
    log = f"{LOG}\n$ ./report.sh\n{NO_YAML}\n"
    first = site.paste(log)
    form = {
        "error": first.page.select_one(".other-errors button")["value"],
        "checksum": first.page.select_one("#paste [name=checksum]")["value"],
    }
    assert picked(site.paste(log.replace("\n", "\r\n"), **form)) != picked(first)
    assert picked(site.paste(f"{log}\ndone", **form)) == picked(first)
    assert picked(site.paste(UNSOLVED, **form)) == UNSOLVED


def test_an_error_that_the_text_lacks_is_refused_once(site):
    response = site.paste(LOG, error="no such")
    assert response.status_code == site.ask(text=LOG, error="no such").status_code == 400
    assert not response.page.select("#paste [name=error]")


def test_a_long_log_keeps_its_errors_and_their_lines_whatever_is_clicked(site):
    failures = [f"$ make part{n}\npart{n}.c:1:1: error: unknown type name 'Lens{n}'\n" for n in range(19)]  # fmt: skip
    log = ("step done, as were all of those that came before it in this build\n" * 100).join(
        [*failures, LOG]
    )

    def errors_and_place(response):
        buttons = {button["value"] for button in response.page.select(".other-errors button")}
        return len(buttons), picked(response), response.page.select_one(".verdict .facts span").text  # fmt: skip

    first = site.paste(log)
    kept = first.page.select_one("#paste [name=log]")["value"]
    assert titles(site.paste(NO_YAML, log=kept))[0] == "Import fails"
    assert errors_and_place(site.paste("", log=kept, limit=15, fixed="1")) == errors_and_place(
        first
    )
    other = first.page.select_one(".other-errors button[value*=Lens10]")
    second = site.paste("", log=kept, error=other["value"])
    assert errors_and_place(second) == (19, failures[10].split("\n")[1], "Line 1,022")
    assert second.page.select_one("#paste input[name=error]")["value"] == other["value"]


def test_a_two_megabyte_log_works_however_much_encoding_swells_it(site):
    noise = "[=====>          ] |:::| {###}\n"
    response = site.paste(noise * (2 * 2**20 // len(noise)) + LOG)
    assert picked(response) == DISK_FULL
    assert "Export stops halfway" in titles(response)


def test_a_filter_that_hides_the_matches_says_so_and_can_be_cleared(site):
    page = site.paste(NO_YAML, source="forum.example.org").page
    assert "your filters hide" in page.h1.text
    button = page.select_one(".notice button")
    cleared = site.paste(NO_YAML, source="forum.example.org", **{button["name"]: button["value"]})
    assert titles(cleared)[0] == "Import fails"


def test_filters_narrow_the_results_and_stay_in_the_form(site):
    response = site.paste(DISK_FULL, after="June 2024", fixed="1", source="forum.example.org")
    assert "Backup dies at night" in titles(response)
    assert response.page.select_one("input[name=after]")["value"] == "June 2024"
    assert response.page.select_one("option[selected]").text == "forum.example.org"
    assert "Lens will not load" not in titles(site.paste(UNSOLVED, fixed="1"))


def test_more_results_are_offered_only_when_there_may_be_some(site):
    assert site.paste(UNSOLVED, limit=1).page.select_one("button[name=limit]")["value"] == "3"
    assert not site.paste(UNSOLVED, limit=50).page.select("button[name=limit]")


@pytest.mark.parametrize(
    ("filters", "cause"),
    [
        ({"before": "soon"}, "'soon' is not a date"),
        ({"after": "2025", "before": "2024"}, "must be earlier"),
        ({"have": "reel"}, "NAME=VERSION"),
    ],
)
def test_a_mistyped_filter_is_named_and_the_paste_is_kept(site, filters, cause):
    response = site.paste(LOG, **filters)
    assert response.status_code == 400
    assert cause in response.page.select_one("[role=alert]").text
    assert response.page.textarea.text.strip() == LOG.strip()


def test_empty_unsolved_and_unknown_each_say_so(site):
    assert "The box was empty" in site.paste(" \n").text
    assert "not solved" in site.paste(UNSOLVED).page.select_one(".matching").text
    unknown = site.paste("KeyError: 'zebra_quokka'").page
    assert unknown.h1.text.startswith("Nothing on this in ")
    assert "6 threads up to" in unknown.h1.text
    communities = site.page(unknown.select_one(".bullets a")["href"])
    assert communities.find("a", string="Ask there")["href"] == "https://forum.example.org"


def test_a_generic_line_asks_for_more(site, database):
    store(database, topic(7, "Crash", fenced("Segmentation fault")))
    assert "the whole log" in site.paste("Segmentation fault").page.select_one(".notice").text


def test_an_empty_database_says_how_to_fill_it(visit, db_path):
    site = visit(store(db_path))
    assert "knownfix add" in site.page("/").text
    assert "No error or repeated question was reported" in site.page("/-/reports").text
    assert "Nothing on this" in site.paste(LOG).text


def test_a_visitor_with_cookies_needs_no_token(site):
    site.client.cookies.set("theme", "dark")
    assert site.paste(LOG).headers["cache-control"] == "private, no-cache"  # so that Back works
    assert site.paste(LOG).status_code == 200
    assert site.ask(text=LOG).status_code == 200


def test_a_running_site_sees_new_threads(site, database):
    error = "KeyError: 'shutter_speed'"
    assert "Shutter" not in titles(site.paste(error))
    assert "6 threads" in site.page("/").text
    store(database, topic(7, "Shutter", fenced(error)))
    assert titles(site.paste(error))[0] == "Shutter"
    assert "7 threads" in site.page("/").text


@pytest.mark.parametrize("offered", [True, False])
def test_a_result_for_a_further_error_of_the_log_says_which(site, offer, offered):
    offer(offered)
    page = site.paste(f"{LOG}\n$ ./report.sh\n{NO_YAML}\n").page
    named = {code.text for code in page.select(".asked code")}
    assert named == {DISK_FULL, NO_YAML} - {page.select_one(".your-error code").text}


PATH = "/-/similar.json"


def test_it_answers_as_the_command_line_does(site, call):
    printed = json.loads(call("similar", "--json", "--limit", 2, "--fixed", stdin=LOG).stdout)
    assert printed["results"]
    assert site.ask(text=LOG, limit=2, fixed=True).json() == printed
    assert site.get(PATH, params={"text": LOG, "limit": 2, "fixed": 1}).json() == printed


def test_it_takes_the_filters(site):
    [result] = site.ask(text=DISK_FULL, after="2024-04", before="2024-12", limit=1).json()[
        "results"
    ]
    assert result["title"] == "Backup dies at night"
    results = site.ask(text="No module named yaml", source="users").json()["results"]
    assert [result["source"] for result in results] == ["users"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_whatever_its_type_or_encoding(site, encoding):
    body = json.dumps({"text": f"\ud800\x00\n{DISK_FULL}"}).encode(encoding)
    headers = {"Content-Type": "application/x-www-form-urlencoded"}  # what `curl -d` sends
    response = site.request("POST", PATH, content=body, headers=headers)
    assert response.json()["errors"][0]["line"] == DISK_FULL


@pytest.mark.parametrize(
    ("method", "body", "status", "cause"),
    [
        ("GET", "", 400, '"text"'),
        ("POST", "{", 400, "JSON object"),
        ("POST", "[]", 400, "JSON object"),
        pytest.param("POST", "[" * 100_000, 400, "JSON object", id="deep"),
        ("POST", '{"text": " "}', 400, '"text"'),
        ("POST", '{"text": 7}', 400, '"text" must be a string'),
        ("POST", '{"text": "x", "limit": 0}', 400, '"limit"'),
        ("POST", '{"text": "x", "limit": true}', 400, '"limit"'),
        ("POST", '{"text": "x", "fixed": "perhaps"}', 400, '"fixed"'),
        ("POST", '{"text": "x", "after": "soon"}', 400, "not a date"),
        ("POST", '{"text": "x", "after": "2025", "before": "2024"}', 400, "must be earlier"),
        ("POST", '{"text": "x", "source": "nowhere"}', 400, "No source"),
        ("PUT", "{}", 405, "POST"),
        pytest.param("POST", "x" * (8 * 2**20 + 1), 413, "8 MB", id="huge"),
    ],
)
def test_failures_have_one_shape(site, method, body, status, cause):
    response = site.request(method, PATH, content=body)
    failure = response.json()
    assert response.status_code == status
    assert cause in failure.pop("error")
    assert failure == {"ok": False, "status": status}


@pytest.mark.parametrize("have", [{"reel": "1.1"}, ["reel=1.1"], "reel=1.1"])
def test_it_takes_the_users_versions(site, have):
    assert site.ask(text=LOG, have=have).json()["versions"]["reel"] == "1.1"


def test_its_answers_and_failures_fit_its_description(site):
    description = site.get("/-/openapi.json").json()
    for schema in description["components"]["schemas"].values():
        schema["additionalProperties"] = False
    responses = description["paths"][PATH]["post"]["responses"]
    for response in site.ask(text=LOG), site.ask(text="zebra"), site.ask():
        schema = responses[str(response.status_code)]["content"]["application/json"]["schema"]
        jsonschema.validate(response.json(), description | schema)


def test_a_thread_can_be_read_as_the_command_line_shows_it(site, call):
    printed = json.loads(call("show", "--json", EXPORT.url).stdout)
    assert site.get("/-/thread.json", params={"url": EXPORT.url}).json() == printed
    assert site.get("/-/thread.json?url=nowhere").json()["status"] == 400


def test_other_sites_may_call_it_only_with_cors_on(site, visit, database):
    assert "access-control-allow-origin" not in site.ask(text=LOG).headers
    headers = visit(database, cors=True).request("OPTIONS", PATH).headers
    assert headers["access-control-allow-origin"] == "*"
    assert "Content-Type" in headers["access-control-allow-headers"]


def test_each_sample_of_the_demo_finds_advice(call, visit, db_path):
    call("add", bundled("corpus/examples"))
    site = visit(db_path)
    samples = [button["value"] for button in site.page("/").select(".choices button")]
    assert [bool(site.paste(line).page.select(".remedy")) for line in samples] == [True] * 4
