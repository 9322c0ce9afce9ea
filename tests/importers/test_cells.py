from datetime import UTC, datetime

import pytest

from forven_tui.importers.reading.dates import DateReader
from forven_tui.importers.reading.numbers import NumberReader
from forven_tui.runs.parameters import read_parameters
from forven_tui.runs.records import clean_label, clean_regime, clean_timeframe


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("0,125", 0.125),
        ("1.234", 1.234),
        ("(12.5)", -12.5),
        ("12.5-", -12.5),
        ("\u221212.5", -12.5),
        ("\uff11\uff12", 12),
        ("1,5E-02", 0.015),
        ("$-1,000.25", -1000.25),
        ("-$9.77", -9.77),
        ("1.63 %", 1.63),
        ("12.5 USDT", 12.5),
    ],
)
def test_numbers_as_people_write_them(text, number):
    assert NumberReader().read(text) == number


@pytest.mark.parametrize("value", ["", " ", "--", "NaN", "inf", "n/a", "#DIV/0!", None, 1e999])
def test_placeholders_are_missing(value):
    assert NumberReader().read(value) is None


@pytest.mark.parametrize("value", ["about 3", "1.2.3", "1,2,3", "--3", "1 2", True, [1], 10**400])
def test_anything_else_is_refused(value):
    with pytest.raises(ValueError, match=r"is not a number|too large"):
        NumberReader().read(value)


def test_other_cells_settle_a_separator_before_three_digits():
    assert NumberReader(lambda: ["0,5"]).read("1,234") == 1.234
    assert NumberReader(lambda: ["0,5", "31.01.2024"]).read("1.234") == 1234
    assert NumberReader(lambda: ["0.5"]).read("1,234") == 1234
    assert NumberReader().read_count("1,234") == 1234
    with pytest.raises(ValueError, match=r"could be 1234 or 1\.234"):
        NumberReader().read("1,234")


@pytest.mark.parametrize(
    "value",
    [
        *("2024-01-31", "2024/1/31", "31/01/2024", "1/31/24", "31.01.2024", "20240131"),
        *("31 Jan 2024", "31-Jan-24", "Wed, January 31st, 2024", "45322", "1/31/2024 12:00 AM"),
        *("2024-01-31T02:00:00+0200", "2024-01-31 00:00:00 UTC", "30/01/2024 19:00 -05:00"),
        *("2024/01/31 2:00 UTC+2", "2024年1月31日", "31. 1. 2024", "30 Jan 2024 24:00", "Jan 30, 2024, 11:00 pm -01"),
        *(1706659200, 1706659200000, "1706659200000", 1.7066592e18),
    ],
)
def test_dates_as_people_write_them(value):
    assert DateReader().read(value) == datetime(2024, 1, 31, tzinfo=UTC)


def test_other_dates_settle_the_order_of_day_and_month():
    assert DateReader(lambda: ["13/02/2024"]).read("01/02/2024").month == 2
    assert DateReader(lambda: ["02/13/2024"]).read("01/02/2024").month == 1
    for others in ([], ["13/02/2024", "02/13/2024"]):
        with pytest.raises(ValueError, match="day or the month first"):
            DateReader(others.copy).read("01/02/2024")


def test_the_files_order_does_not_turn_a_date_that_starts_with_its_year():
    assert DateReader(lambda: ["13/02/2024"]).read("2024/01/02") == datetime(2024, 1, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    "value",
    [
        *("2024-02-30", "soon", "2024", 10**400, "0001-01-01T00:00+09:00", "32/01/05", "2024/13/01"),
        *("Jan 2024", "31 Jan", "Monday", "10:30", "2024-01", "1/31", "31 Jan 2024 10:00 IST", "31 Jan 2024 25:00"),
    ],
)
def test_what_is_no_date_is_refused(value):
    with pytest.raises(ValueError, match="is not a"):
        DateReader().read(value)


@pytest.mark.parametrize(
    "text",
    [
        '{"slow": 20.0, "fast": "10", "on": true}',
        "{'fast': np.int64(10), 'slow': 20, 'on': True}",
        "fast=10,slow=20,on=True",
        "fast=10 slow=20 on=true",
        "fast: 10; slow: 20; on: true",
    ],
)
def test_parameters_have_one_spelling(text):
    assert repr(read_parameters(text)) == "{'fast': 10, 'on': True, 'slow': 20}"


def test_parameters_without_names_are_kept_whole():
    assert read_parameters("10,20") == {"params": "10,20"}
    assert read_parameters("bands=(1, 2),n=3") == {"bands": "(1, 2)", "n": 3}


@pytest.mark.parametrize(
    ("text", "timeframe"),
    {"60min": "1h", "H4": "4h", "Daily": "1d", "240": "4h", "1M": "1M", "15M": "15m"}.items(),
)
def test_timeframes_have_one_spelling(text, timeframe):
    assert clean_timeframe(text) == timeframe


def test_labels_are_one_line_of_plain_text():
    assert clean_label(" \x1b[31mCre\u0300me\x1b[0m\n\ud800\0") == "Crème \ufffd"
    assert clean_timeframe("renko") == "renko"
    assert clean_regime("trend up") == "TREND_UP"
    with pytest.raises(ValueError, match="RANGE_BOUND"):
        clean_regime("sunny")
