"""Issues that gh2md exported."""

import json

import pytest

REPOSITORY = "https://git.example.org/acme/tool"
HEADER = f"Export of Github issues for [acme/tool]({REPOSITORY}). Generated on 2024.06.01.\n\n"
FOOTNOTE = f"\n\n[Export of Github issue for [acme/tool]({REPOSITORY}).]\n"


def post(login, verb, url, body):
    return (
        f'#### <img src="https://git.example.org/a.png" width="50">[A Name]'
        f"(https://git.example.org/{login}) {verb} at [2024-05-01 10:00]({url}):\n\n{body}\n\n"
    )


def issue(path, state, body, *replies, labels=""):
    url, number = f"{REPOSITORY}/{path}", path.partition("/")[2]
    kind = "PR" if "pull" in path else "Issue"
    comments = (
        post("helper", "commented", f"{url}#issuecomment-{n}", reply)
        for n, reply in enumerate(replies, 1)
    )
    return (
        f"# [\\#{number} {kind}]({url}) `{state}`: Title {number}\n{labels}\n"
        f"{post('asker', 'opened issue', url, body)}{''.join(comments)}\n{'-' * 79}\n\n"
    )


PASTED = f"My export has\n\n{issue('issues/9', 'open', 'Another').rstrip('-' + chr(10))}"
ISSUES = [
    issue("issues/1", "closed", "# Log\n\n---\n\nIt dies.", "Run it.", labels="**Labels**: `a`, `b c`\n"),
    issue("issues/2", "open", PASTED),
    issue("pull/3", "merged", "Fixes #1"),
]  # fmt: skip


@pytest.mark.parametrize(
    "files",
    [
        [HEADER + "".join(ISSUES)],
        ["".join(ISSUES).replace("\n", " \r\n").replace("#### ", "####\xa0")],
        [text + FOOTNOTE for text in ISSUES],
    ],
    ids=["one file", "windows", "a file each"],
)
def test_each_issue_is_a_thread(call, tmp_path, files):
    for number, text in enumerate(files):
        (tmp_path / f"{number}.md").write_bytes(text.encode())
    assert call("add", *(f"{number}.md" for number in range(len(files)))).returncode == 0
    first, second = map(json.loads, call("export").stdout.splitlines())
    assert (first["title"], first["state"], first["tags"]) == ("Title 1", "closed", ["a", "b c"])
    assert [(p["author"], p["created_at"], p["body"]) for p in first["posts"]] == [
        ("asker", "2024-05-01T10:00:00Z", "# Log\n\n---\n\nIt dies."),
        ("helper", "2024-05-01T10:00:00Z", "Run it."),
    ]
    assert first["posts"][1]["url"] == f"{REPOSITORY}/issues/1#issuecomment-1"
    assert first["fixes"][0]["url"] == f"{REPOSITORY}/pull/3"
    assert [p["body"] for p in second["posts"]] == [PASTED]
