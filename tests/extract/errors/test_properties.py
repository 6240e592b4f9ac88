from hypothesis import given, settings
from hypothesis import strategies as st

from knownfix.extract.errors import clean_text, find_errors, mask

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

FRAGMENTS = [
    *("error: ", "KeyError: ", "panic: ", "Error in f(", "Segmentation fault", "#0 ", "Assertion "),
    *(" failed", "\n", "\r", "\x1b[31m", "\x00", "\ud800", "> ", " ", "'", "“", "`", "/", "\\", ":"),
    *("C:\\", "/home/", "tmp", "a.c", "0x", "12", "34567", "abcdef1", "pid ", "ms", "…", ".", "{"),
]  # fmt: skip
texts = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=30).map("".join)
folders = st.lists(st.from_regex(r"[a-z][\-a-z0-9_.]{0,8}", fullmatch=True), min_size=1, max_size=4)
messages = st.sampled_from(
    [
        "{path}cart.c:{line}:5: error: no shelf named 'top'",
        "FileNotFoundError: [Errno 2] No such file or directory: '{path}cart.toml'",
        "thread 'main' panicked at {path}cart.rs:{line}:5:\nshelf is empty",
        "Segmentation fault\n#0  0x00005555 in pay () at {path}cart.c:{line}",
    ]
)


@seeded
@given(texts)
def test_any_text_gives_storable_errors_at_its_own_lines(text):
    for error in find_errors(text):
        assert (error.line + error.signature + error.context).encode()
        assert 1 <= error.line_number <= clean_text(text).count("\n") + 1


@seeded
@given(texts)
def test_masking_twice_changes_nothing(text):
    assert mask(mask(text)) == mask(text)


@seeded
@given(
    messages, folders, st.booleans(), st.integers(1, 99999), st.sampled_from(["\n", "\r\n", "\r"])
)
def test_a_signature_survives_other_paths_colours_and_line_ends(message, names, windows, line, end):
    path = "\\".join(["D:", *names, ""]) if windows else "/".join(["", *names, ""])
    moved = message.format(path=path, line=line).replace("\n", end)
    [here] = find_errors(message.format(path="/src/", line=1))
    [there] = find_errors(f"\x1b[1;31m{moved}\x1b[0m{end}")
    assert there.signature == here.signature
