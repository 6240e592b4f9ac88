from datetime import date, datetime, timedelta, timezone

import pytest

from knownfix import InputError
from knownfix.model.dates import moment


@pytest.mark.parametrize(
    "given",
    [
        "2024-06-15", " 2024/6/15 ", "20240615", "15.06.2024", "6/15/2024", "15 JUN 2024", "June 15th, 2024",
        "Sat Jun 15 2024 02:00:00 GMT+0200", "June 14, 2024, 5pm PDT",
        "2024-06-15t00:00:00.000z", "2024-06-15 02:00+02:00", date(2024, 6, 15),
        datetime(2024, 6, 14, 19, tzinfo=timezone(timedelta(hours=-5))),
    ],
)  # fmt: skip
def test_spellings_of_one_day(given):
    assert moment(given) == "2024-06-15T00:00:00Z"


def test_a_year_or_a_month_means_its_start():
    assert (moment("2024"), moment("2024-06")) == ("2024-01-01T00:00:00Z", "2024-06-01T00:00:00Z")


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("03/04/2024", "swapped"),
        ("2024-13-45", "not a date"),
        ("June 15", "not a date"),
        ("12", "not a date"),
        ("2024-06-15 10:00 XYZ", "not a date"),
        ("0001-01-01T00:00+09:00", "too early"),
    ],
)
def test_what_is_no_clear_date_names_the_cause(given, cause):
    with pytest.raises(InputError, match=cause):
        moment(given)
