"""A project's documentation: its sections and their links, and their place in an answer."""

import json

import pytest

SITE = "https://docs.example.org/en/latest"
ERROR = "FrobError: the widget cache is locked by another process"
REMEDY = "Delete the stale lock file in the cache folder, and start the server again."
FAQ = f"""# Questions

Answers to what people often ask about Frob.

## Why is the cache locked?

```
# not a heading
{ERROR}
```

{REMEDY}

## Colours & fonts

!!! note "Themes"

    Choose a theme in the settings to change every colour.
"""
RST = """\
Installing Frob
===============

.. toctree::

   elsewhere

Building from source
--------------------

Call :func:`~frob.build` as :ref:`the guide <guide>` says, from any folder.

.. tabs::

   .. group-tab:: Linux

      .. code-block:: sh
         :caption: A caption

         make frob

.. include:: {secret}

.. |secret| raw:: html
   :file: {secret}

.. csv-table::
   :file: {secret}

|secret|
"""
WORDS = "<p>Run the installer twice, and then restart your computer.</p>"
SPHINX = f"""<!DOCTYPE html><html><body><div class="sphinxsidebar"><h3>Sidebar words</h3></div>
<div role="main"><section id="guide"><h1>Guide</h1><div class="toctree-wrapper">Sidebar words, many of them</div>
<section id="on-windows"><h2>Setting up Windows<a class="headerlink" href="#on-windows">¶</a></h2>{WORDS}
</section></section></div><footer>Sidebar words</footer></body></html>"""
MKDOCS = f"""<!doctype html><html><body><main><nav>Sidebar words</nav><article><h1 id="guide">Guide</h1>
<h2 id="on-windows">Setting up Windows<a class="headerlink">¶</a></h2>{WORDS}</article></main></body></html>"""


@pytest.fixture
def write(tmp_path):
    def write_file(name, text):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")

    return write_file


@pytest.fixture
def entries(call):
    return lambda: {one["url"]: one for one in map(json.loads, call("export").stdout.splitlines())}


def issue(error, *replies):
    url = "https://github.com/frob/frob/issues/1"
    comments = [
        {"url": f"{url}#issuecomment-{at}", "author": {"login": author}, "body": body, "createdAt": f"2024-01-0{at}T00:00:00Z"}
        for at, (author, body) in enumerate(replies, 2)
    ]  # fmt: skip
    opening = {"author": {"login": "ann"}, "body": f"```\n{error}\n```", "createdAt": "2024-01-01T00:00:00Z"}  # fmt: skip
    return json.dumps({"url": url, "title": error, "state": "OPEN", "comments": comments} | opening)


def answer(call, text):
    return json.loads(call("similar", "--json", text).stdout)


@pytest.mark.parametrize(
    ("site", "page", "anchor"),
    [
        (SITE, f"{SITE}/help/faq/", "colours-fonts"),
        ("https://github.com/o/r/tree/main/docs", "https://github.com/o/r/blob/main/docs/help/faq.md", "colours--fonts"),
    ],
)  # fmt: skip
def test_markdown_is_cut_at_its_headings(call, write, entries, site, page, anchor):
    write("docs/help/faq.md", FAQ)
    assert call("add", "docs", "--site", site).stdout == "Added 3 sections of documentation.\n"
    found = entries()
    assert found.keys() == {page, f"{page}#why-is-the-cache-locked", f"{page}#{anchor}"}
    assert found[f"{page}#{anchor}"]["posts"][0]["text"].startswith("Themes\n\nChoose a theme")


def test_rst_keeps_sphinx_markup_and_reads_no_other_file(call, write, entries, tmp_path):
    write("secret.txt", "hunter2")
    write("docs/install.rst", RST.format(secret=tmp_path / "secret.txt"))
    call("add", "docs", "--site", SITE)
    [(url, section)] = entries().items()
    text = section["posts"][0]["text"]
    assert url == f"{SITE}/install.html#building-from-source"
    assert "Call `frob.build` as the guide says" in text and "```\nmake frob\n```" in text
    assert "hunter2" not in text and "caption" not in text


@pytest.mark.parametrize("page", [SPHINX, MKDOCS])
def test_a_built_page_loses_its_navigation(call, write, entries, page):
    write("site/guide.html", page)
    write("site/search.html", page)
    call("add", "site", "--site", SITE)
    [(url, section)] = entries().items()
    assert (url, section["title"]) == (f"{SITE}/guide.html#on-windows", "Setting up Windows")
    assert section["posts"][0]["text"] == WORDS[3:-4]


def test_adding_again_updates_and_drops_sections(call, write, entries):
    write("docs/faq.md", FAQ)
    write("docs/old.md", FAQ)
    call("add", "docs")
    call("add", "docs", "--site", SITE)
    assert len(entries()) == 6
    write("docs/faq.md", FAQ.partition("## Colours")[0].replace(REMEDY, "Wait."))
    said = call("add", "docs/faq.md", "--site", SITE).stdout
    assert "updated 1" in said and "deleted 1" in said and len(entries()) == 5


def test_a_page_that_is_gone_goes_with_its_folder(call, write, entries, tmp_path):
    write("docs/faq.md", FAQ)
    write("docs/old.md", FAQ)
    call("add", "docs")
    (tmp_path / "docs/old.md").unlink()
    call("add", "docs")
    assert [url for url in entries() if "faq.md" in url] == [*entries()] != []


def test_the_address_of_a_manual_removes_all_of_it(call, write, entries):
    write("docs/index.md", FAQ)
    call("add", "docs", "--site", SITE)
    assert call("remove", SITE).returncode == 0 and not entries()


def test_notes_threads_and_a_readme_beside_them_are_no_documentation(call, write, entries):
    write("all/README.md", FAQ)
    write("all/note.md", f"---\nerrors:\n  - {ERROR}\n---\n{REMEDY}\n")
    write(
        "all/copied.md", "https://forum.example.org/t/lock/7\nLocked\n\nann · 2024-01-01\nHelp me"
    )
    write("all/docs/faq.md", FAQ)
    call("add", "all")
    status = json.loads(call("status", "--json").stdout)
    assert (status["threads"], status["notes"], [*status["documentation"].values()]) == (1, 1, [3])


def test_a_section_is_a_remedy_but_no_fix_and_no_report(call, write):
    write("docs/faq.md", FAQ)
    call("add", "docs/faq.md", "--site", SITE)
    found = answer(call, ERROR)
    first = found["advice"][0]
    assert (found["verdict"], found["results"]) == ("reported", [])
    assert first["evidence"] == "documentation" and REMEDY in first["text"]
    shown = call("similar", ERROR).stdout
    assert "From the documentation" in shown and "Others" not in shown
    status = json.loads(call("status", "--json").stdout)
    assert [status[name] for name in ("threads", "posts", "errors", "sources")] == [0, 0, 0, []]
    assert "FrobError" not in call("report").stdout + call("triage").stdout
    assert "Started from 0 threads" in call("note", ERROR).stderr
    assert "3 sections" in call("similar", "KeyError: 'zebra'").stdout


def test_a_reply_that_only_links_to_a_section_gives_way_to_it(call, write):
    other, link = "OSError: cannot map the turnip segment twice", "https://docs.example.org/en/stable/faq.html#why-is-the-cache-locked"  # fmt: skip
    write("issue.json", issue(other, ("bob", f"Please follow the steps in {link}"), ("ann", "Thanks, that fixed it!")))  # fmt: skip
    write("docs/faq.md", FAQ)
    call("add", "issue.json")
    assert link in answer(call, other)["advice"][0]["text"]
    call("add", "docs", "--site", SITE)
    found = answer(call, other)
    [advice] = found["advice"]
    assert advice["url"] == f"{SITE}/faq/#why-is-the-cache-locked" and REMEDY in advice["text"]
    assert (found["verdict"], advice["evidence"]) == ("fixed", "documentation")
    assert "linked from 1 thread, confirmed in 1" in call("similar", other).stdout


def test_a_page_as_people_save_it_gives_the_same_sections(call, write):
    page = f"---\ntitle: Questions\n---\n{FAQ}"
    write("faq.md", page)
    call("add", "faq.md")
    write("faq.md", "\ufeff" + page.replace("## ", "##\xa0").replace("\n", "  \r\n"))
    assert "found 3 unchanged" in call("add", "faq.md").stdout


@pytest.mark.parametrize(("name", "text"), [("a.html", "<!-- x"), ("a.rst", "|a|\n\n.. |a| replace:: |a| |a|\n")])  # fmt: skip
def test_a_broken_page_is_named(call, write, name, text):
    write(name, text)
    result = call("add", name)
    assert result.returncode == 2 and result.stderr.startswith(f"{name}: ")


def test_no_local_path_leaves_the_machine(call, write, tmp_path):
    write("acme-internal/docs/faq.md", FAQ)
    call("add", "acme-internal/docs")
    shown = call("similar", "--format", "markdown", ERROR).stdout
    assert "From the documentation" in shown and "acme" not in shown
    assert call("publish", "out").returncode == 0
    assert not any(b"acme" in file.read_bytes() for file in (tmp_path / "out").rglob("*.db"))
