"""Answers do not get worse: on a small community, enough lookups lead with the right advice.

A refit may move a case or two, so each kind of lookup has a floor rather than a fixed result.
Each case is a text, and words that only its right advice has.
"""

from typing import get_args, get_type_hints

import pytest
from support import kiln

from knownfix import Fix, KnowledgeBase

ERRORS = {
    kiln.NO_SASS: "kiln[sass]",
    kiln.NO_PILLOW: "install pillow",
    kiln.WATCH_LIMIT: "max_user_watches",
    kiln.NO_SLUG: "#105",
    kiln.NAIVE_DATE: "timezone =",
    kiln.OUTSIDE_ROOT: "This is intended",
    kiln.CACHE_LOCKED: "--cache-dir",
    kiln.LAYOUT_LOOP: "extends itself",
    kiln.NO_WEBP: "apt install libwebp7",
    kiln.PORT_TAKEN: "--port 8001",
    kiln.BAD_HEADER: "quotes around",
    kiln.BAD_CERTIFICATE: "SSL_CERT_FILE",
    kiln.OLD_SETTINGS: "migrate-settings",
    kiln.NO_LEXER: "kiln[highlight]",
    # As somebody else would meet them.
    kiln.BAD_BYTE.replace("0xc3 in position 41", "0xe2 in position 907"): "LANG=C.UTF-8",
    kiln.NO_THEME.replace("birch", "willow"): "submodule update",
    kiln.SAME_OUTPUT.replace("about", "contact"): "Rename one",
    kiln.NO_HEADER_FILE.replace("src/minify.c:3", "ext/slug.c:12"): "python3-dev",
    kiln.DEPLOY_DENIED.replace("site/.index.html", "blog/.feed.xml"): "chown -R",
}

PROGRESS = "".join(f"[{n}/80] Rendering content/posts/day-{n}.md\n" for n in range(1, 60))
LOGS = {
    f"""$ kiln build
WARNING: could not fetch the list of plugins, retrying
{PROGRESS}Traceback (most recent call last):
  File "/opt/venv/lib/python3.12/site-packages/kiln/archive.py", line 52, in by_date
    return sorted(posts, key=published)
{kiln.NAIVE_DATE}
make: *** [Makefile:8: site] Error 1
Error: Process completed with exit code 2.""": "timezone =",
    f"""Collecting kiln
Building wheels for collected packages: kiln
  error: subprocess-exited-with-error
      running build_ext
      gcc -O2 -fPIC -c src/minify.c -o build/minify.o
      {kiln.NO_HEADER_FILE}
      compilation terminated.
      error: command '/usr/bin/gcc' failed with exit code 1
  ERROR: Failed building wheel for kiln""": "python3-dev",
    f"""{PROGRESS}\x1b[32mBuilt 80 pages, 0 errors\x1b[0m
12:00:07 INFO Watching for changes
12:00:09 \x1b[31m{kiln.WATCH_LIMIT}\x1b[0m
12:00:09 INFO Shutting down""": "max_user_watches",
    f"""Hi, my styles stopped building after I upgraded. Can anyone help?

Traceback (most recent call last):
  File "C:\\Users\\me\\site\\.venv\\Lib\\kiln\\styles.py", line 4, in <module>
    import sassc
{kiln.NO_SASS}""": "kiln[sass]",
}

QUESTIONS = {
    "how to hide draft posts from the published site": "draft: true",
    "show more posts per index page": "paginate =",
    "redirecting the old address of a renamed page": "aliases:",
    "why is rebuilding so slow when I have lots of images": "keep_cache",
    "publish my site in a subfolder": "base_path",
    "theme missing after git clone": "submodule update",
    "preview server crashes on my large site": "max_user_watches",
    "title with a colon breaks my post": "quotes around",
}

# Other projects' problems, some of them worded much like Kiln's.
STRANGERS = [
    "ModuleNotFoundError: No module named 'torch'",
    "AttributeError: 'NoneType' object has no attribute 'cursor'",
    "ImportError: libcudart.so.12: cannot open shared object file: No such file or directory",
    "OSError: [Errno 28] No space left on device",
    "TypeError: can't multiply sequence by non-int of type 'float'",
    "sqlite3.OperationalError: no such table: auth_user",
    "error[E0502]: cannot borrow `items` as mutable because it is also borrowed as immutable",
    "npm ERR! ERESOLVE unable to resolve dependency tree",
    "java.lang.OutOfMemoryError: Java heap space",
    "how do I rotate the labels of a bar chart",
    "change the number of workers in a database pool",
    "my printer is not found after an update",
]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kiln")
    with KnowledgeBase(folder / "kiln.db", create=True) as known:
        kiln.fill(known, folder)
        yield known


@pytest.mark.parametrize(
    ("cases", "floor"),
    [(ERRORS, 15), (LOGS, 3), (QUESTIONS, 6)],
    ids=["errors", "logs", "questions"],
)
def test_the_first_advice_is_right(known, cases, floor):
    first = {text: "".join(one.text for one in known.similar(text).advice[:1]) for text in cases}
    missed = {text: first[text] for text, words in cases.items() if words not in first[text]}
    assert len(cases) - len(missed) >= floor, missed


def test_wrong_advice_is_hardly_ever_called_the_fix(known):
    called_fixed = {
        text: answer.advice[0].text
        for text in [*ERRORS, *LOGS, *QUESTIONS, *STRANGERS]
        if (answer := known.similar(text)).verdict == "fixed"
    }
    right = ERRORS | LOGS | QUESTIONS
    wrong = [t for t, fix in called_fixed.items() if t not in right or right[t] not in fix]
    assert len(wrong) <= 1, wrong
    assert len(called_fixed) >= 16, called_fixed


def test_strangers_are_seldom_given_advice(known):
    advised = [text for text in STRANGERS if known.similar(text).advice]
    assert len(advised) <= 3, advised


@pytest.mark.parametrize("error", [kiln.FONT_CRASH, kiln.FEED_CRASH])
def test_an_unsolved_error_is_only_reported(known, error):
    assert known.similar(error).verdict == "reported"


def test_every_kind_of_evidence_is_offered(known):
    offered = {advice.evidence for text in ERRORS for advice in known.similar(text).advice}
    assert offered == set(get_args(get_type_hints(Fix)["evidence"]))
