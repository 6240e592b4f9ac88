import pytest
from support.pastes import find_errors


@pytest.mark.parametrize(
    ("output", "family"),
    [
        ("ModuleNotFoundError: No module named 'yaml'", "ModuleNotFoundError: No module named <name>"),
        ("*** ERROR ***\nA 'Diffusion' is not a registered object.", "A <name> is not a registered object"),
        ("OSError: [Errno 2] No such file: '/etc/a.conf'", "OSError: [Errno 2] No such file: <name>"),
        ("error[E0425]: cannot find value `x` here", "error[E0425]: cannot find value <name> here"),
        ("error: shelf 2.0 needs cart_core, cart.io", "shelf <n> needs <name>"),
        ("error: the cart's owner can't be 'kim'", "the cart's owner can't be <name>"),
        ("KeyError: 'colour'", "KeyError: 'colour'"),
        ("a.c:4: main: Assertion `n > 0' failed.", "Assertion 'n > 0' failed"),
    ],
)  # fmt: skip
def test_a_family_masks_names_and_numbers_unless_no_word_would_be_left(output, family):
    assert find_errors(output)[0].family == family
