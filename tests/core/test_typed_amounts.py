import pytest

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.typed_amounts import typed_amount


@pytest.mark.parametrize(("text", "amount"), [(" 10,250.50", 10250.5), ("10 000", 10000), ("0.125", 0.125), ("-5", -5)])
def test_an_amount_is_read(text, amount):
    assert typed_amount(text) == amount


@pytest.mark.parametrize("text", ["10.000", "10,5", "1e4", "nan", "", "9" * 16])
def test_what_could_mean_another_amount_is_refused(text):
    with pytest.raises(InvalidInputError):
        typed_amount(text)
