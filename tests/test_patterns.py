"""What no regular expression of ours may use."""

import re
from pathlib import Path

import knownfix

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[0-9,]+\}+)\+")


def test_no_group_has_a_possessive_quantifier():
    """Python 3.11.0 to 3.11.4 match `(?:a)*+` wrongly. `(?>(?:a)*)` means the same, and works."""
    files = [f for f in Path(knownfix.__file__).parent.rglob("*") if f.suffix in (".py", ".toml")]
    lines = [(file.name, line) for file in files for line in file.read_text("utf-8").splitlines()]
    assert lines
    assert [(name, line) for name, line in lines if POSSESSIVE_GROUP.search(line)] == []
