import pytest

from knownfix.extract.errors import find_errors


@pytest.mark.parametrize(
    "text",
    [
        "a.c:3:5: warning: unused variable 'error' [-Wunused-variable]",
        "warning: cart.pyx:3:1: Unreachable code",
        "WARNING: Retrying after ConnectionError: shelf is busy",
        "cart.py:3: DeprecationWarning: pay() cannot be used from version 3",
        "npm WARN optional failed to install shelf@1.0",
        "gcc -Wall -Werror -Wno-error=unused -c error.c -o error.o",
        "cc1: all warnings being treated as errors",
        "Build succeeded: 0 errors, 2 warnings",
        "    0 Error(s)",
        "Tests run: 5, Failures: 0, Errors: 0",
        "test result: ok. 5 passed; 0 failed; 0 ignored",
        "checking for error_at_line... yes",
        "-- Performing Test HAVE_SHELF - Failed",
        "   Compiling quick-error v1.2.3",
        "Setting up libgpg-error0:amd64 (1.46-1) ...",
        "  ✓ throws TypeError: when the cart is empty",
        "make: [Makefile:3: clean] Error 1 (ignored)",
        'raise ValueError("error: the cart is empty")',
        "except KeyError: pass",
        "except (OSError, ValueError):",
        "class CartError:",
        'fprintf(stderr, "error: cannot open %s\\n", path);',
        'console.log("Error: " + reason)',
        'echo "ERROR: no shelf given"',
        "    error: function (reason) {",
        "    error: Option<String>,",
        "    error: null,",
        'if err != nil { return errors.New("failed to pay") }',
        "# TODO: handle error: retry here",
        "About the error: it does not start at all",
        "use std::error::Error;",
        "I get an error when the build starts, and I cannot see why.",
        "The installation failed on the new laptop.",
        "The library fails to link because the file is too large",
        "Is a segmentation fault expected here?",
        "Here is the error:\n\nThanks for any help, I am stuck.",
        "",
    ],
)
def test_is_no_error(text):
    assert find_errors(text) == []
