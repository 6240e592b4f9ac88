import os
from unittest.mock import patch

import pytest

from knownfix import InputError
from knownfix.ingest.config import tidy_address
from knownfix.sources.discourse.api import forum_url
from knownfix.sources.github.api import host_at
from knownfix.sources.sites import locate

PUBLIC, ENTERPRISE = "https://github.com", "https://git.example.org"


def environment_of(**variables):
    return patch.dict(os.environ, variables, clear=True)


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("github:Acme/Widget", f"{PUBLIC}/acme/widget"),
        ("github:acme/widget.js#12", f"{PUBLIC}/acme/widget.js/issues/12"),
        ("github:git.example.org/acme/widget", f"{ENTERPRISE}/acme/widget"),
        ("http://www.github.com/acme/widget.git", f"{PUBLIC}/acme/widget"),
        (f"{PUBLIC}/acme/widget/issues?q=is:open", f"{PUBLIC}/acme/widget"),
        (f"{PUBLIC}/acme/widget/discussions/7#top", f"{PUBLIC}/acme/widget/discussions/7"),
        (f"{PUBLIC}/acme/t/issues/7", f"{PUBLIC}/acme/t/issues/7"),
        (f"{PUBLIC}/t/2048", f"{PUBLIC}/t/2048"),
    ],
)
def test_the_spellings_of_a_github_address(address, expected):
    with environment_of():
        kind, target = locate(address)
    assert (kind, target.address) == ("github", expected)


@pytest.mark.parametrize(
    "address", ["github:acme", "github:acme/..", f"{PUBLIC}/acme/widget/pull/3"]
)
def test_a_github_address_without_threads_is_refused(address):
    with environment_of(), pytest.raises(InputError):
        locate(address)


@pytest.mark.parametrize(
    ("path", "base", "within"),
    [
        ("/", "", ""),
        ("/forum/categories", "/forum", ""),
        ("/forum/t/a-slug/12/30", "/forum", "/t/12"),
        ("/t/12/3", "", "/t/12"),
        ("/c/help/gpu/7/l/top", "", "/c/help/gpu/7"),
        ("/c/t/7", "", "/c/t/7"),
        ("/tag/cuda/15.json", "", "/tag/cuda/15"),
    ],
)
def test_the_parts_of_a_forum_address(path, base, within):
    assert forum_url(f"https://example.org{path}") == (f"https://example.org{base}", within)


@pytest.mark.parametrize(
    ("site", "api"),
    [
        (PUBLIC, ("https://api.github.com", "https://api.github.com/graphql")),
        (ENTERPRISE, (f"{ENTERPRISE}/api/v3", f"{ENTERPRISE}/api/graphql")),
        ("https://acme.ghe.com", ("https://api.acme.ghe.com", "https://api.acme.ghe.com/graphql")),
    ],
)
def test_where_each_kind_of_host_keeps_its_api(site, api):
    with environment_of():
        assert host_at(site)[:2] == api


@pytest.mark.parametrize(
    ("variables", "tokens"),
    [
        ({}, ["general", None]),
        ({"GH_HOST": "git.example.org"}, [None, "general"]),
        ({"GITHUB_API_URL": f"{ENTERPRISE}/api/v3"}, [None, "general"]),
        ({"GH_TOKEN": "first"}, ["first", None]),
        ({"GH_HOST": "git.example.org", "GITHUB_ENTERPRISE_TOKEN": "own"}, ["general", "own"]),
        ({"GH_ENTERPRISE_TOKEN": "own"}, ["general", None]),
        ({"GH_HOST": "git.example.org", "GH_ENTERPRISE_TOKEN": "own"}, ["general", "own"]),
    ],
)
def test_a_token_belongs_to_one_host(variables, tokens):
    with environment_of(GITHUB_TOKEN="general", **variables):
        keys = [host_at(site).key for site in (PUBLIC, ENTERPRISE)]
    assert [key and key.secret for key in keys] == tokens


@pytest.mark.parametrize(
    ("typed", "tidy"),
    [
        ("HTTPS://me:p@ss@Example.org:443/a?api_key=k&start=1#b", "https://example.org/a?start=1"),
        ("github:token@git.example.org/acme/widget", "github:git.example.org/acme/widget"),
        (
            "https://example.org/list/users@example.org/",
            "https://example.org/list/users@example.org/",
        ),
    ],
)
def test_credentials_are_cut_out_of_an_address(typed, tidy):
    assert tidy_address(typed) == tidy
