"""The tracker, forum, mailing list, notes and manual of Kiln, an imaginary site generator."""

from datetime import date, timedelta
from html import escape

from support.exports import discourse_post, discourse_topic, json_lines
from support.issues import issue
from support.mails import Letter, mbox_of
from support.notes import write_note

REPOSITORY = "https://git.example.org/kiln/kiln"
FORUM = "https://forum.example.org"
MANUAL = "https://docs.example.org"
MODERATORS_PICK = f"{REPOSITORY}/issues/9#issuecomment-2"

NO_SASS = "ModuleNotFoundError: No module named 'sassc'"
NO_PILLOW = "ModuleNotFoundError: No module named 'PIL'"
PORT_TAKEN = "OSError: [Errno 98] Address already in use"
WATCH_LIMIT = "OSError: [Errno 28] inotify watch limit reached"
BAD_BYTE = "UnicodeDecodeError: 'ascii' codec can't decode byte 0xc3 in position 41: ordinal not in range(128)"
NO_SLUG = "AttributeError: 'NoneType' object has no attribute 'slug'"
NAIVE_DATE = "TypeError: can't compare offset-naive and offset-aware datetimes"
LAYOUT_LOOP = "RecursionError: maximum recursion depth exceeded while resolving layout"
CACHE_LOCKED = "sqlite3.OperationalError: database is locked"
NO_WEBP = "ImportError: libwebp.so.7: cannot open shared object file: No such file or directory"
SAME_OUTPUT = "kiln.errors.OutputClash: two pages write to public/about/index.html"
OUTSIDE_ROOT = "kiln.errors.UnsafePath: symlink content/shared points outside the site root"
NO_THEME = "kiln.errors.ThemeNotFound: theme 'birch' is not in themes/"
BAD_CERTIFICATE = "ssl.SSLCertVerificationError: certificate verify failed: unable to get local issuer certificate"
BAD_HEADER = "yaml.scanner.ScannerError: mapping values are not allowed here"
NO_HEADER_FILE = "src/minify.c:3:10: fatal error: Python.h: No such file or directory"
DEPLOY_DENIED = (
    'rsync: [receiver] mkstemp "/var/www/site/.index.html" failed: Permission denied (13)'
)
OLD_SETTINGS = "kiln.errors.ConfigError: settings format 1 is no longer supported"
NO_LEXER = "kiln.errors.HighlightError: no lexer is registered for the fence language"
FONT_CRASH = "RuntimeError: glyph table overflow while subsetting fonts"
FEED_CRASH = "ValueError: feed entry has an empty identifier"

GUIDE = f"""# Troubleshooting

## Code blocks are not highlighted

```
{NO_LEXER}
```

Install the extra lexers with `pip install kiln[highlight]`, or mark the block as `text`.

## Serving the site from a subfolder

To publish the site under a subfolder of your domain, set `base_path` in `kiln.toml` to that
folder. Every link and stylesheet then gets the prefix.

## Choosing a licence

Kiln puts no conditions on the pages that it builds.
"""


def fill(known, folder):
    """Add the whole community to a knowledge base, by way of files in a folder."""
    (folder / "issues.jsonl").write_bytes(json_lines(*_issues(), *_dead_ends()))
    (folder / "topics.jsonl").write_bytes(json_lines(*_topics()))
    (folder / "list.mbox").write_text(mbox_of(*_letters()), encoding="utf-8")
    advice = "Run `kiln migrate-settings` once. It rewrites kiln.toml and keeps a backup."
    note = write_note(folder / "old.md", OLD_SETTINGS, body=advice, title="Old settings file")
    (folder / "docs").mkdir()
    (folder / "docs" / "troubleshooting.md").write_text(GUIDE, encoding="utf-8")

    known.add(folder / "issues.jsonl", folder / "list.mbox", note)
    known.add(folder / "topics.jsonl", site=FORUM)
    known.add(folder / "docs", site=MANUAL)
    known.mark(MODERATORS_PICK, "fix")


def _issues():
    yield _issue(
        1, "Build fails on a fresh install", _report("The first `kiln build` stops:", NO_SASS),
        "Which version of Kiln is this, and how did you install it?",
        ("asker", "It is 2.1, from pip."),
        "The Sass compiler is optional now. Install it with `pip install kiln[sass]`.",
        ("asker", "That fixed it, thank you!"),
    )  # fmt: skip
    yield _issue(
        2, "Thumbnails are not generated", _report("With a gallery on a page I get:", NO_PILLOW),
        "Thumbnails need an imaging library. Run `pip install pillow` in the same environment.",
        ("asker", "Works now, thanks."),
    )  # fmt: skip
    yield _issue(
        3, "Preview server dies on a large site", _report("`kiln serve` ends with:", WATCH_LIMIT),
        ("bo", "Try deleting the `public` folder to free some disk space."),
        ("asker", "I tried that and it did not help. I still get the same error."),
        "It is the kernel's limit on watched files. Raise it:\n\n```\nsudo sysctl fs.inotify.max_user_watches=524288\n```",
        ("asker", "Raising the limit solved it. Thanks a lot!"),
    )  # fmt: skip
    yield _issue(
        4, "Accented titles break the build in Docker", _report("Only in a container:", BAD_BYTE),
        ("cy", "Same problem here. Any news?"),
        ("asker", "Solved it myself: the image had no locale. I added `ENV LANG=C.UTF-8` to the Dockerfile and the build works."),
    )  # fmt: skip
    yield _issue(
        5, "Crash when a post has an empty category", _report("With `category:` left blank:", NO_SLUG),
        "I can reproduce this.",
        "Fixed by #105, which skips empty categories.",
        state="closed", milestone={"title": "2.3"},
    )  # fmt: skip
    yield _issue(
        6, "Archive page cannot be sorted", _report("Since I added a new post:", NAIVE_DATE),
        "Some of your dates have a zone and some do not. Set `timezone = \"UTC\"` in kiln.toml, so that all get one.",
        ("asker", "Perfect, that did the trick."),
    )  # fmt: skip
    yield _issue(
        7, "Error after importing my old blog", _report("After the import:", NAIVE_DATE),
        "Duplicate of #6", state="closed",
    )  # fmt: skip
    yield _issue(
        8, "Linked content folder is refused", _report("My content is a symlink:", OUTSIDE_ROOT),
        "This is intended. Kiln does not follow links out of the site root, because a theme could otherwise publish any file on your machine.",
        state="closed",
    )  # fmt: skip
    yield _issue(
        9, "Parallel builds fail now and then", _report("One CI run in five has:", CACHE_LOCKED),
        ("di", "You could try reinstalling Kiln."),
        ("ed", "Give each job a cache of its own with `--cache-dir`."),
        ("fay", "Maybe try a newer Python."),
    )  # fmt: skip
    yield _issue(
        10, "Build hangs and then crashes", _report("After editing my templates:", LAYOUT_LOOP),
        ("gus", "A layout probably extends itself. Remove the `extends` line from `layouts/base.html`."),
    )  # fmt: skip
    yield _issue(
        11, "Cannot build with images on Debian", _report("On a new server:", NO_PILLOW.replace("PIL", "cwebp")),
        "Run `pip install cwebp` first.",
        ("asker", f"Thanks, that got me further. Now I get a different error:\n\n```\n{NO_WEBP}\n```"),
        "That one is a system library: `sudo apt install libwebp7`.",
        ("asker", "Now everything works. Thank you!"),
    )  # fmt: skip
    yield _issue(
        12, "Crash with a large CJK font", _report("With font subsetting on:", FONT_CRASH),
        ("hal", "Same here."), "Could you attach the font and the full log?", ("ida", "+1, any update?"),
    )  # fmt: skip
    yield _issue(13, "Feed cannot be written", _report("Since yesterday:", FEED_CRASH))
    yield _issue(
        14, "Add a dark variant of the default theme", "It would be nice to have a dark theme.",
        "Good idea. A pull request would be welcome.",
    )  # fmt: skip
    yield _issue(
        15, "Typo in the page about the preview server", "It says `kiln serve --prot`.",
        "Fixed by #115.", state="closed",
    )  # fmt: skip
    yield _issue(
        16, "Rebuilds are slow with many images", "Each rebuild takes minutes, as all images are resized again.",
        "Resized images are cached in `.kiln-cache`. Set `keep_cache = true` so that a rebuild does not clear it.",
        ("asker", "That fixed it, a rebuild takes two seconds now."),
    )  # fmt: skip
    yield _issue(
        17, "Plugin for comments fails", _report("With the comments plugin:", NO_SLUG.replace("slug", "thread_id")),
        "The plugin needs an account name. Add `comments.account` to kiln.toml.",
        ("asker", "That was it, thanks!"),
    )  # fmt: skip
    yield _issue(18, "Drop support for old Pythons", "We should build and test on newer versions only.", "Agreed.")  # fmt: skip


def _dead_ends():
    """Other reports of solved errors, with only advice that failed or that nobody tried."""
    failed = ("asker", "I tried that, but it did not help. The error is the same.")
    reports = [
        (NO_SASS, "Styles do not compile", "Try renaming your stylesheet to `main.css`.", failed),
        (NO_PILLOW, "Gallery page crashes", "You could try converting the pictures to PNG."),
        (BAD_BYTE, "Build fails on the server", "Try saving the file with a byte order mark.", failed),
        (NO_SLUG, "Build stops at one post", "Maybe try clearing the cache with `kiln clean`.", failed),
        (PORT_TAKEN, "Cannot serve the site", "Try turning off your firewall.", failed),
        (BAD_HEADER, "A post is not read", "Perhaps you should switch the file to Unix line ends."),
        (BAD_CERTIFICATE, "Checking links fails", "Try `pip install --upgrade kiln`.", failed),
        (NO_HEADER_FILE, "The wheel does not build", "Try installing a newer compiler.", failed),
    ]  # fmt: skip
    for number, (error, title, advice, *reaction) in enumerate(reports, 31):
        yield _issue(number, title, _report("I get this:", error), ("jo", advice), *reaction)


def _topics():
    yield _topic(
        21, "Preview will not start", f"Running kiln serve gives:\n{PORT_TAKEN}",
        "Are you on Linux or on a Mac?", "On Linux.",
        "Another preview is still running. Stop it, or pick another port:\nkiln serve --port 8001",
        accepted=4,
    )  # fmt: skip
    yield _topic(
        22, "Theme is missing after cloning my site", f"On my new laptop:\n{NO_THEME}",
        "The theme is a Git submodule, which a plain clone leaves empty. Run:\ngit submodule update --init",
        "Thanks, that worked!", accepted=2,
    )  # fmt: skip
    yield _topic(
        23, "Two pages clash", f"What does this mean?\n{SAME_OUTPUT}",
        "You have both about.md and about/index.md. Rename one, or give it another permalink.",
        accepted=2,
    )  # fmt: skip
    yield _topic(
        24, "How do I keep drafts out of the published site?", "My unfinished posts show up online.",
        "Put this in the header of each unfinished post, and Kiln leaves it out:\ndraft: true",
        "Exactly what I needed, thanks.", accepted=2,
    )  # fmt: skip
    yield _topic(
        25, "Change the number of posts on each index page", "The index lists ten posts. Can I show more?",
        "Yes, set this in kiln.toml:\npaginate = 25", "Great, that works.",
    )  # fmt: skip
    yield _topic(
        26, "Redirect old addresses after renaming a page", "I renamed some pages and old links are dead.",
        "List the old addresses in the page's header, and Kiln writes a redirect for each:\naliases: [/old-name/]",
        accepted=2,
    )  # fmt: skip
    yield _topic(
        27, "A colon in a title breaks the post", f"My title has a colon, and I get:\n{BAD_HEADER}",
        "Put quotes around the title in the header.", "Yes, that solved it.",
    )  # fmt: skip
    yield _topic(28, "Show us your site", "Post what you have built with Kiln!", "Mine is a blog of recipes, with many images.")  # fmt: skip
    yield _topic(29, "Kiln 2.3 is released", "This release has faster builds and a new theme.", "Congratulations, and thanks!")  # fmt: skip
    yield _topic(30, "Can posts be written in two languages?", "I would like each page in French too.", "I wonder about that as well.")  # fmt: skip


def _letters():
    yield from _mails(
        "compile", "Cannot install from source", f"Hello,\n\npip stops with:\n\n{NO_HEADER_FILE}\n\nAny ideas?",
        f"> {NO_HEADER_FILE}\n\nYou need the development headers. Install the package python3-dev and try again.",
        "That worked, many thanks.",
    )  # fmt: skip
    yield from _mails(
        "deploy", "Deploy is refused", f"kiln deploy prints this for every file:\n\n{DEPLOY_DENIED}",
        "The web folder belongs to root. Run chown -R deploy /var/www/site on the server.",
    )  # fmt: skip
    yield from _mails(
        "proxy", "Link checker fails at work", f"In the office, kiln check gives:\n\n{BAD_CERTIFICATE}",
        "Your proxy signs with its own certificate. Set SSL_CERT_FILE to your company's bundle.",
        "Setting that fixed it. Thank you!",
    )  # fmt: skip
    yield from _mails("meeting", "Meeting next month", "Who would come to a meeting?", "I would.")


def _day(number):
    """Counted back from today, as an answer depends on the age of its thread."""
    return (date.today() - timedelta(days=600 - 15 * number)).isoformat()


def _report(words, error):
    return f"{words}\n\n```\n{error}\n```"


def _issue(number, title, *posts, **fields):
    record = issue(number, *posts, title=title, day=_day(number), repository=REPOSITORY, **fields)
    for comment in record["comment_data"]:
        if comment["user"]["login"] == "maintainer":
            comment["author_association"] = "MEMBER"
    return record


def _topic(number, title, *texts, accepted=None):
    """The asker and a helper write in turn. A text's second line is code."""
    posts = []
    for place, text in enumerate(texts, 1):
        words, _, code = escape(text).partition("\n")
        fields = {
            "id": 100 * number + place,
            "username": "asker" if place % 2 else "helper",
            "created_at": f"{_day(number)}T1{place}:00:00Z",
            "cooked": f"<p>{words}</p>" + (f"<pre><code>{code}</code></pre>" if code else ""),
            "accepted_answer": place == accepted,
        }
        posts.append(discourse_post(place, **fields))
    return discourse_topic(*posts, id=number, slug="topic", title=title)


def _mails(name, subject, question, *replies):
    yield Letter(f"{name}0", _day(0), subject=subject, body=question)
    for place, body in enumerate(replies, 1):
        author = "Helper" if place % 2 else "Asker"
        yield Letter(
            f"{name}{place}", _day(place), f"{name}{place - 1}", f"Re: {subject}", body, author
        )
