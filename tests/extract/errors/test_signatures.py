import pytest

from knownfix.extract.errors import find_errors, mask


def signature(text):
    return find_errors(text)[0].signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Process completed with exit code 1.", "Process completed with exit code 137."),
        ("error: worker exited with code 1", "error: worker exited with code 137"),
        ("HTTPError: HTTP Error 400", "HTTPError: HTTP Error 504"),
        ("ImportError: No module named 'torch'", "ImportError: No module named 'numpy'"),
        ("Error: Cannot find module '@shop/core'", "Error: Cannot find module '@bank/core'"),
        ("OSError: [Errno 2] missing: '/etc/a.conf'", "OSError: [Errno 2] missing: '/etc/b.conf'"),
        ("undefined reference to `vtable for Cart'", "undefined reference to `vtable for Shelf'"),
        ("version `GLIBC_2.29' not found", "version `GLIBC_2.34' not found"),
        ("Error: setup ended with 0xC0000005", "Error: setup ended with 0xC0000135"),
        ("Error: setup ended with 0x80070005", "Error: setup ended with 0x80070002"),
        ("OSError: [WinError 10054] lost", "OSError: [WinError 10061] lost"),
        ("Error: ended with exit code 3221225477", "Error: ended with exit code 3221225781"),
        ("Segmentation fault\n#0 0x4011aa in pay ()", "Segmentation fault\n#0 0x4011aa in ship ()"),
    ],
)
def test_different_problems_stay_apart(one, other):
    assert signature(one) != signature(other)


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        (
            "FileNotFoundError: no file '{}'",
            "/home/asker/shop/cart.toml",
            r"C:\\Users\\An Asker\\My Shop\\cart.toml",
        ),
        (
            "error: cannot read {} today",
            "/opt/shop/cart.toml",
            r"C:\Program Files (x86)\Shop\cart.toml",
        ),
        ("error: cannot read {} today", "../src/cart.toml", "…/lib/cart.toml"),
        ("error: cannot write {}", "/tmp/tmpk3j_x9ab", "/var/folders/ab/T/tmp0q8w7e6r"),
        ("error: cannot write {}", "/tmp/ccA1b2C3.o", "/tmp/ccZ9y8X7.o"),
        ("error: cannot enter {}", "/home/asker", "/Users/maintainer"),
        ("{}: error: no shelf named 'top'", "src/a.c:3:5", r"C:\shop\b.c(70,1)"),
        ("TypeError: <Cart object at {}> is no shelf", "0x7f3a2c001230", "0x000001F2A4B6C8D0"),
        ("error: worker (pid {}) died", "812", "40113"),
        ("error: cannot reach {}", "10.0.0.7:5432", "127.0.0.1:15432"),
        ("Error: listen EADDRINUSE: address already in use :::{}", "3000", "8080"),
        ("error: gave up after {}", "30s", "1.5 seconds"),
        ("error: lease ended at {}", "2026-01-02T10:00:00Z", "2025-11-30 23:59:01"),
        ("error: object {} is corrupt", "3f2a9c1d", "a81b07e55c3d4f6a"),
        ("error: cannot fetch https://example.org/a?{}", "token=1", "token=2"),
        ("KeyError: {}", "'colour'", "‘colour’"),
        ("error: unknown option {}shelve", "--", "–"),
        ("AttributeError: no attribute 'pai'{}", "", ". Did you mean: 'pay'?"),
        ("{}libcart.so.1: cannot open shared object file", "", "ImportError: "),
        ("{}Cannot find module 'shelf'", "", "Error: "),
    ],
)
def test_one_problem_on_two_machines_is_one(template, one, other):
    assert signature(template.format(one)) == signature(template.format(other))


def traceback(function, message):
    return f'Traceback (most recent call last):\n  File "/shop/cart.py", line 3, in {function}\n    run()\n{message}'


def test_a_specific_message_needs_no_traceback():
    message = "ValueError: the cart has no owner"
    assert signature(traceback("pay", message)) == signature(message)


def test_a_commonplace_message_is_generic_until_frames_identify_it():
    message = "IndexError: list index out of range"
    assert find_errors(message)[0].generic
    [error] = find_errors(traceback("pay", message))
    assert (error.signature, error.generic) == (f"{message} in pay", False)


def test_a_bare_exit_status_is_generic():
    assert find_errors("ERROR: Command errored out with exit status 1:")[0].generic


def test_frames_that_every_crash_has_identify_nothing():
    [error] = find_errors(
        "Segmentation fault\n"
        "0 libLLVM.so 0x00007f0000000001 llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) + 9\n"
        "1 libc.so.6 0x00007f0000000002 raise + 22\n"
        "2 libc.so.6 0x00007f0000000003 __libc_start_main + 128\n"
    )
    assert (error.frames, error.generic) == ((), True)


@pytest.mark.parametrize(
    "frame",
    [
        "1: 0x7f0000001000 - cart::pay::h0123456789abcdefXy1::v0.9.pre",
        "1: 0x7f0000001000 - cart::pay::_0123456789abcde::_05",
        "1: 0x7f0000001000 - cart::pay<'a, 'b>::h0123456789abcdef",
        "#0  0x00005555 in ?? ()\n#1  0x00005556 in cart::pay ()",
    ],
)
def test_a_frame_is_the_same_in_every_build(frame):
    assert signature(f"Segmentation fault\n{frame}") == "Segmentation fault in cart::pay"


def test_a_fatal_python_error_takes_the_frames_of_the_current_thread():
    [error] = find_errors(
        "Fatal Python error: Aborted\n\n"
        "Thread 0x00007f01 (most recent call first):\nFile “/lib/queue.py”, line 9 in get\n\n"
        "Current thread 0x00007f02 (most recent call first):\n"
        "File “/shop/cart.py”, line 3 in pay\nFile “/shop/app.py”, line 8 in serve\n"
    )
    assert error.frames == ("pay", "serve")


def test_mismatched_types_are_told_apart_by_the_types():
    text = 'error[E0308]: mismatched types\n --> a.rs:2:9\n  |\n2 | pay("4");\n  |     ^^^ expected `i32`, found `&str`'
    assert signature(text) == "error[E0308]: mismatched types: expected 'i32', found '&str'"


def test_masks_are_readable():
    assert mask("/srv/a.c:3: read 40 MB at 0x7f3a2c001230") == "a.c: read <n> at <addr>"


@pytest.mark.parametrize(
    ("message", "generic"),
    [
        ("ZeroDivisionError: division by zero", True),
        ("TypeError: 'NoneType' object is not subscriptable", True),
        ("TypeError: unsupported operand type(s) for +: 'int' and 'str'", True),
        ("panic: runtime error: integer divide by zero", True),
        ("java.util.ConcurrentModificationException", True),
        ("shop.BuildException: Build failed due to errors", True),
        ("cart.pyx:5:5: Compiler crash in AnalyseDeclarations", True),
        ("TypeError: 'Cart' object is not subscriptable", False),
        ("OSError: [Errno 28] No space left on device", False),
    ],
)
def test_a_message_that_names_nothing_of_its_own_proves_no_match(message, generic):
    assert find_errors(message)[0].generic == generic
