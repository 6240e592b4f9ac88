"""`/-/similar.json`."""

import json

import jsonschema
import pytest
from support.site_threads import DISK_FULL, EXPORT, LOG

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
