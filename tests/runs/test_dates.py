"""A backtest cannot cover the future, and a placeholder is no date."""

import json

import pytest

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from tests.importers.samples import STATS_TRADES, freqtrade_stats, read_one
from tests.pipeline.accidents import run
from tests.server.clients import client_of

AHEAD = run(2026, end="2026-12-27")


def test_a_file_that_ends_in_the_future_is_refused_and_the_others_are_kept(cli, tmp_path):
    (folder := tmp_path / "results").mkdir()
    (folder / "ahead.json").write_text(json.dumps([run(2020), AHEAD]))
    (folder / "tomorrow.json").write_text(json.dumps(run(2026, end="2026-12-26")))
    result = cli("ingest", folder)
    assert result.exit_code == 1
    assert "Run 2 of 2 ends on 2026-12-27, which is in the future: today is 2026-12-25" in " ".join(
        result.output.split()
    )
    assert [each["end"][:10] for each in cli.json("runs", "list")] == ["2026-12-26"]


def test_a_refused_file_is_taken_once_its_day_has_come(lab, clock, tmp_path):
    (path := tmp_path / "ahead.json").write_text(json.dumps(AHEAD))
    assert lab.ingest.paths([path], Actor.USER).new_runs == 0
    clock.advance(days=1)
    assert lab.ingest.paths([path], Actor.USER).new_runs == 1


def test_an_agent_is_told_why(lab):
    with client_of(lab) as client:
        reply = client.post("/api/backtests", json=AHEAD)
    assert (reply.is_client_error, "in the future" in reply.text, lab.runs.listing.count()) == (True, True, 0)


def test_a_listed_trade_cannot_close_in_the_future(lab):
    stats = freqtrade_stats()
    stats["trades"][-1] |= {"close_date": "2030-01-01 00:00:00+00:00", "close_timestamp": 1_893_456_000_000}
    with pytest.raises(InvalidInputError, match="lists a trade that closes on 2030-01-01"):
        lab.ingest.value({"strategy": {"RsiDip": stats}}, "a test", Actor.USER)


@pytest.mark.parametrize(("end", "cause"), [("2027-01-01", "in the future"), ("9999-12-31", "placeholder")])
def test_nor_can_the_user_give_such_a_date(cli, tmp_path, end, cause):
    (path := tmp_path / "run.json").write_text(json.dumps(run(2020, end=None)))
    cli.json("ingest", path)
    for words in (("ingest", path), ("runs", "label", 1)):
        result = cli(*words, "--end", end)
        assert (result.exit_code, cause in " ".join(result.stderr.split())) == (1, True)
    assert cli.json("runs", "show", 1)["end"] is None


@pytest.mark.parametrize(
    ("start", "end", "years"),
    [
        ("1970-01-01", "2024-12-31", (None, 2024)),
        ("1969-12-31 19:00", "2024-12-31", (None, 2024)),
        ("1899-12-30", "2024-12-31", (None, 2024)),
        ("0001-01-01", "9999-12-31", (None, None)),
        ("2020-01-01", "1970-01-01", (2020, None)),
        ("1970-01-01", "1970-01-01 00:00:01", (None, None)),
        ("1970-01-02", "1979-12-31", (1970, 1979)),
        ("1928-01-03", "1969-12-31", (1928, 1969)),
    ],
)
def test_a_placeholder_is_no_date_and_an_old_backtest_is_real(lab, start, end, years):
    stored = lab.runs.get(*lab.ingest.value(run(0, start=start, end=end), "a test", Actor.USER).run_ids)
    assert (stored.start and stored.start.year, stored.end and stored.end.year) == years
    assert (stored.period is None) == (None in years)


def test_a_list_of_trades_is_dated_by_its_real_times():
    first = read_one(STATS_TRADES).start
    listed = read_one(STATS_TRADES.replace(str(first.date()), "1970-01-01", 1))
    assert (listed.start > first, listed.series.trades.opened) == (True, ())
