import json
import os

import pytest

from knownfix.sources.packages import find_package, packages_in

REPOSITORY = "https://github.com/acme/widget"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.fixture
def python(tmp_path, monkeypatch):
    """The packages of a Python that is first on the user's PATH, and is not our own."""
    write(tmp_path / "venv/bin/python", "").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'venv/bin'}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "venv/lib/python3.12/site-packages"


@pytest.mark.parametrize(
    "fields",
    [
        f"Project-URL: Homepage, https://github.com/acme/site\nProject-URL: Bug Tracker, {REPOSITORY}/issues",
        f"Project-URL: Issues, https://jira.example.org\nProject-URL: Source-Code, {REPOSITORY}.git",
        f"Project-URL: GitHub, https://github.com/sponsors/acme\nHome-page: {REPOSITORY}#readme",
    ],
)
@pytest.mark.parametrize("name", ["Acme_Widget", "acme-widget", "widget_lib"])
def test_a_python_package_is_found_by_either_of_its_names(python, fields, name):
    folder = python / "acme_widget-3.0.2.dist-info"
    write(folder / "METADATA", f"Name: acme-widget\nVersion: 3.0.2\n{fields}\n")
    write(folder / "RECORD", "widget_lib/__init__.py,sha256=0,1\n")
    package = find_package(name)
    assert (package.name, package.version) == ("acme-widget", "3.0.2")
    assert package.repository == REPOSITORY


@pytest.mark.parametrize(
    "manifest",
    [
        {"bugs": {"url": f"{REPOSITORY}/issues"}},
        {"bugs": {"email": "a@example.org"}, "repository": "acme/widget"},
        {"repository": {"url": "git+ssh://git@github.com/acme/widget.git"}},
    ],
)
def test_an_npm_package_is_found_above_the_current_folder(tmp_path, monkeypatch, manifest):
    write(tmp_path / "node_modules/@acme/widget/package.json", json.dumps(manifest))
    monkeypatch.chdir(write(tmp_path / "src/index.js", "").parent)
    assert find_package("@acme/widget").repository == REPOSITORY


@pytest.mark.parametrize(
    ("variable", "name", "path", "text"),
    [
        ("CARGO_HOME", "wdgt", "registry/src/index/wdgt-1.2.0/Cargo.toml", f'[package]\nrepository = "{REPOSITORY}"'),
        ("R_LIBS_USER", "wdgt", "wdgt/DESCRIPTION", f"BugReports: a@example.org\nURL: https://acme.org,\n  {REPOSITORY}\n"),
        ("GOMODCACHE", "acme.org/Wdgt", "cache/download/acme.org/!wdgt/@v/v1.0.0.info", json.dumps({"Origin": {"URL": REPOSITORY}})),
        ("GOMODCACHE", "github.com/acme/widget/v2/part", "unused", ""),
    ],
)  # fmt: skip
def test_crates_r_packages_and_go_modules(tmp_path, monkeypatch, variable, name, path, text):
    monkeypatch.setenv(variable, str(tmp_path))
    write(tmp_path / path, text)
    assert find_package(name).repository == REPOSITORY


@pytest.mark.parametrize("name", ["wdgt", "no-such-package", "../wdgt", "*", ""])
def test_a_damaged_or_missing_package_is_not_found(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "node_modules/wdgt/package.json", "[")
    assert find_package(name) is None


def test_the_packages_of_a_traceback_come_innermost_first():
    traceback = (
        'File "/v/lib/python3.12/site-packages/setuptools/build.py", line 1\n'
        'File "C:\\v\\Lib\\site-packages\\Cython\\Build\\Dependencies.py", line 2\n'
    )
    assert packages_in(traceback) == ["Cython", "setuptools"]
