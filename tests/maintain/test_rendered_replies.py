"""A drafted reply, as the Markdown engines of GitHub and Discourse render it."""

import json
import re

import pytest
from bs4 import BeautifulSoup
from cmarkgfm import Options, github_flavored_markdown_to_html
from markdown_it import MarkdownIt
from support.issues import FULL_DISK, add_issues, failing, issue, url_of
from support.notes import write_note

ADVICE = """\
Run this first, as @mara does in #12 (see <b>www.example.net</b>), with --force:

````
export TMPDIR="/var/tmp"  # ``` @all <tmp>
````"""
NOTE = r"""Find your case, or tell @team about #7:

| Disk | Command |
|---|---|
| `/tmp` | `du -s * \| sort` |
| Other | See [the guide](../guide/disks.html#full) and `a\\|@all` |

![The dialog](images/dialog.png)

```
echo "[not a link](../guide/disks.html#full)"
```"""


def on_github(markdown):
    options = Options.CMARK_OPT_UNSAFE | Options.CMARK_OPT_HARDBREAKS
    return github_flavored_markdown_to_html(markdown, options)


def on_discourse(markdown):
    options = dict.fromkeys(("html", "breaks", "linkify", "typographer"), True)
    return MarkdownIt("js-default", options).render(markdown)


@pytest.fixture(params=[on_github, on_discourse])
def posted(request, call):
    def rendered_draft():
        reply = json.loads(call("triage", "--period", "all", "--json").stdout)["reply"]
        return BeautifulSoup(request.param(reply), "lxml")

    return rendered_draft


def notifies(page):
    """Both sites look for mentions and references in the text outside code and links."""
    texts = (text for text in page.strings if not text.find_parent(["code", "a"]))
    return re.findall(r"[@#]\w+", " ".join(texts))


def test_a_quoted_fix_keeps_its_command_and_notifies_nobody(db_path, call, posted):
    add_issues(db_path, failing(1, FULL_DISK, ADVICE), failing(2, FULL_DISK, day="2024-04-01"))
    fix = f"{url_of(1)}#issuecomment-1"
    call("mark", fix, "--fix")
    page = posted()
    assert page.select_one("blockquote pre").text == 'export TMPDIR="/var/tmp"  # ``` @all <tmp>\n'
    assert "--force" in page.blockquote.text
    assert [link["href"] for link in page.select("a")] == [url_of(1), fix]
    assert (notifies(page), page.b) == ([], None)
    assert page.select("body > p")[-1].text.endswith("whether it helps?")


def test_a_note_keeps_its_table_links_and_images(db_path, call, posted, tmp_path):
    add_issues(db_path, issue(1, FULL_DISK))
    docs = "https://docs.example.org"
    call("add", write_note(tmp_path / "a.md", FULL_DISK, body=NOTE, url=f"{docs}/faq/disk.html"))
    page = posted()
    assert [cell.text for cell in page.select("th, td")][:4] == [
        "Disk", "Command", "/tmp", "du -s * | sort",
    ]  # fmt: skip
    assert page.select_one("td a")["href"] == f"{docs}/guide/disks.html#full"
    assert (page.img["alt"], page.img["src"]) == ("The dialog", f"{docs}/faq/images/dialog.png")
    assert page.pre.text == 'echo "[not a link](../guide/disks.html#full)"\n'
    assert notifies(page) == []
