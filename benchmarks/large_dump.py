"""How much memory and time `knownfix add` takes for a made-up Stack Exchange dump.

    python benchmarks/large_dump.py FOLDER [GIGABYTES]

FOLDER needs room for twice the dump's size, and is left as it was found.
"""

import argparse
import os
import random
from collections.abc import Callable, Iterator
from itertools import accumulate, count
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.sax.saxutils import quoteattr

from commands import knownfix
from py7zr import FILTER_LZMA2, SevenZipFile

RANDOM = random.Random(0)
WORDS = ["".join(RANDOM.choices("etaoinshrdlu", k=RANDOM.randint(2, 9))) for _ in range(30_000)]
ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
SENTENCES = [" ".join(RANDOM.choices(WORDS, cum_weights=ZIPF, k=14)) + "." for _ in range(50_000)]
QUESTIONS_A_GIGABYTE = 50_000


def prose(sentences: int) -> str:
    return " ".join(RANDOM.choices(SENTENCES, k=sentences))


def row(**fields: object) -> str:
    fields = {"CreationDate": "2024-05-01T10:00:00.000", **fields}
    return f"  <row {' '.join(f'{k}={quoteattr(str(v))}' for k, v in fields.items())} />\r\n"


def posts(questions: int) -> Iterator[str]:
    """Each answer lies far from its question, as in a real dump."""
    for post_id in range(1, 3 * questions + 1):
        shared = {"Id": post_id, "Score": RANDOM.randint(-1, 9), "OwnerUserId": post_id}
        body = f"<p>{prose(18)}</p>"
        if post_id > questions:
            yield row(**shared, PostTypeId=2, ParentId=(post_id - 1) % questions + 1, Body=body)
        else:
            error = f"<pre>ImportError: cannot import name '{RANDOM.choice(WORDS)}'</pre>"
            asked = {"Title": prose(1), "AcceptedAnswerId": post_id + questions, "Tags": "|apt|"}
            yield row(**shared, **asked, PostTypeId=1, Body=body + error)


def comments(questions: int) -> Iterator[str]:
    for comment_id in range(1, 5 * questions + 1):
        post_id, user = (RANDOM.randint(1, 3 * questions) for _ in range(2))
        yield row(Id=comment_id, PostId=post_id, UserId=user, Text=prose(2))


def users(questions: int) -> Iterator[str]:
    for user in range(1, 8 * questions + 1):
        yield row(Id=user, DisplayName=RANDOM.choice(WORDS), AboutMe=prose(3))


def history(questions: int) -> Iterator[str]:
    return (row(Id=revision, Text=prose(18)) for revision in count(1))


# The history comes last, and fills what is left: about half, as in a real dump.
TABLES: dict[str, Callable[[int], Iterator[str]]] = {
    "Comments": comments,
    "Posts": posts,
    "Users": users,
    "PostHistory": history,
}


def write_dump(path: Path, gigabytes: float) -> None:
    room = gigabytes * 1e9
    with SevenZipFile(path, "w", filters=[{"id": FILTER_LZMA2, "preset": 0}]) as archive:
        for name, rows in TABLES.items():
            file = path.with_name(f"{name}.xml")
            with file.open("w", encoding="utf-8", newline="") as table:
                table.write(f"<{name.lower()}>\r\n")
                for text in rows(int(gigabytes * QUESTIONS_A_GIGABYTE)):
                    if (room := room - table.write(text)) < 0:
                        break
                table.write(f"</{name.lower()}>")
            print(f"{file.name}: {file.stat().st_size / 1e6:,.0f} MB", flush=True)
            archive.write(file, file.name)
            file.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("gigabytes", nargs="?", type=float, default=2)
    options = parser.parse_args()
    with TemporaryDirectory(dir=options.folder) as scratch:
        dump, db = Path(scratch, "example.stackexchange.com.7z"), Path(scratch, "dump.db")
        write_dump(dump, options.gigabytes)
        os.environ["TMPDIR"] = scratch
        cost = knownfix("add", dump, "--db", db)
        print(f"{cost.seconds:,.0f} s, and {cost.peak_mb:,} MB in the largest process")
        print(f"Database {db.stat().st_size / 1e6:,.0f} MB")


if __name__ == "__main__":
    main()
