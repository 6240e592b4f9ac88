"""An answer links to its post as the real archive spells it, and a copied address finds it."""

import json

import pytest
from support.exports import discourse_post, discourse_topic, json_lines
from support.issues import FULL_DISK, solved
from support.mails import Letter, mbox_of, mhonarc_page, pipermail_page

FIX = "You need to run this first: export TMPDIR=/var/tmp"
QUESTION = Letter("question", body=f"It stops with:\n\n{FULL_DISK}")
ANSWER = Letter(
    "answer", "2024-05-07", "question", "Re: Build fails", f"> {FULL_DISK}\n\n{FIX}", "Maintainer"
)
TOPIC = discourse_topic(
    discourse_post(1, cooked=f"<pre><code>{FULL_DISK}</code></pre>"),
    discourse_post(3, cooked=f"<p>{FIX}</p>", accepted_answer=True),
)
POSTS = f"""<posts>
<row Id="1" PostTypeId="1" AcceptedAnswerId="4" Title="Build fails" Body="&lt;pre&gt;{FULL_DISK}&lt;/pre&gt;" CreationDate="2024-05-06T10:00:00" />
<row Id="4" PostTypeId="2" ParentId="1" Body="{FIX}" CreationDate="2024-05-07T10:00:00" />
</posts>"""

GITHUB = "https://github.com/example/widget"
FORUM = "https://example.org/forum"
EXCHANGE = "https://example.stackexchange.com"
PIPERMAIL = "https://mail.example.org/pipermail/builders"
MHONARC = "https://lists.example.org/builders"
HYPERKITTY = "https://mail.example.org/archives/list/builders@example.org"
HASH = "RSZCG7IGPHFIRW3EMTVMMDNJMNCVCOLE"  # Mailman's own, for the Message-ID <12345>
HASHED = Letter(**vars(ANSWER) | {"headers": {"Message-ID": "<12345>"}})

# For each: its files, its address, the answer's link, and addresses that people copy from it.
ARCHIVES = {
    "GitHub": (
        {"issues.jsonl": json.dumps(solved(5, FULL_DISK, repository=GITHUB))},
        GITHUB,
        f"{GITHUB}/issues/5#issuecomment-1",
        [f"{GITHUB}/issues/5?notification_referrer_id=NT_1", "https://github.com/Example/Widget/issues/5/"],
    ),
    "Discourse": (
        {"topic.json": json_lines(TOPIC).decode()},
        FORUM,
        f"{FORUM}/t/it-fails/7/3",
        [f"{FORUM}/t/solved-it-fails/7/3?u=ann", f"{FORUM}/t/7", f"{FORUM}/t/it-fails/7?page=2"],
    ),
    "Stack Exchange": (
        {"Posts.xml": POSTS},
        EXCHANGE,
        f"{EXCHANGE}/a/4",
        [f"{EXCHANGE}/questions/1/build-fails/4#4", f"{EXCHANGE}/a/4/99", f"{EXCHANGE}/q/1/99"],
    ),
    "pipermail": (
        {"2024-May/000007.html": pipermail_page(QUESTION), "2024-May/000008.html": pipermail_page(ANSWER, "000007.html")},
        PIPERMAIL,
        f"{PIPERMAIL}/2024-May/000008.html",
        [f"{PIPERMAIL}/2024-May/000007.html".replace("https", "http")],
    ),
    "MHonArc": (
        {"2024/05/msg00007.html": mhonarc_page(QUESTION), "2024/05/msg00008.html": mhonarc_page(ANSWER)},
        MHONARC,
        f"{MHONARC}/2024/05/msg00008.html",
        [f"{MHONARC}/2024/05/msg00007.html#start"],
    ),
    "HyperKitty": (
        {"builders.mbox": mbox_of(QUESTION, HASHED)},
        HYPERKITTY,
        f"{HYPERKITTY}/message/{HASH}/",
        [f"{HYPERKITTY}/message/{HASH}", f"{HYPERKITTY.replace('@', '%40')}/message/{HASH}/", f"{HYPERKITTY}/thread/{HASH}/#{HASH}"],
    ),
}  # fmt: skip


@pytest.mark.parametrize(("files", "site", "link", "copied"), ARCHIVES.values(), ids=ARCHIVES)
def test_links_have_the_archives_form(call, tmp_path, files, site, link, copied):
    for name, text in files.items():
        (path := tmp_path / "saved" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    assert call("add", "saved", "--site", site).returncode == 0
    answer = json.loads(call("similar", FULL_DISK, "--json").stdout)
    assert answer["advice"][0]["url"] == link
    assert f"]({link})" in call("similar", FULL_DISK, "--format", "markdown").stdout
    assert [url for url in (link, *copied) if FULL_DISK not in call("show", url).stdout] == []
