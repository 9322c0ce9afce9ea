"""Each chart agrees with the figures beside it, and stands up to any data."""

import math
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.review.records import Verdict
from forven_tui.runs.records import Run, RunDetail
from forven_tui.runs.series import RunSeries, pack_series, unpack_series
from forven_tui.ui.charts import RUN_CHARTS
from forven_tui.ui.charts.equity import equity_chart, two_runs_chart
from forven_tui.ui.charts.months import monthly_returns
from forven_tui.ui.figures import sparkline
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import lay_out
from forven_tui.ui.lists import Room
from tests.forven.backtests import add_backtest
from tests.review.folders import backtest, dry_run, gains, researchers_folder
from tests.ui.pipeline_scene import FOR_LIVE, NEW

SMALL = Room(76, 11, zoomed=False)
START, DAY = datetime(2024, 1, 1, tzinfo=UTC), 86_400
FINE = "[\u2580-\u259f]"
FILLED = {
    "Equity": "return +1.3%",
    "Months": "months gained",
    "Breakdown": "━│",
    "Luck": "3 trials",
    "Forward": "backtest's 90% range",
}
EMPTY = {
    "Equity": "Too little to judge",
    "Settings": "The runs of a sweep",
    "Luck": "A run with dates",
    "Forward": "Press i to import",
}


def run_of(equity, market=(), **figures):
    times = [START.timestamp() + DAY * at / max(1, len(equity) // 100) for at in range(len(equity))]
    run = Run(tool="lean", id=1, source="", recorded_at=START, **figures)
    return RunDetail(run, RunSeries(equity=equity, equity_times=times, market=market))


def drawn(blocks, room=SMALL):
    return [line.plain for line in lay_out(blocks, room.width)]


def sweep(lab, name, header, rows):
    table = [f"strategy,start,end,trades,sharpe,{header}", *(f"{name},2020-01-01,2023-12-31,80,{r}" for r in rows)]
    lab.ingest.content("\n".join(table).encode(), f"{name}.csv", Actor.USER)
    lab.judge_runs()
    return lab


@pytest.fixture
def reviewed(lab, tmp_path):
    lab.ingest.paths([researchers_folder(tmp_path / "user_data")], Actor.USER)
    lab.judge_runs()
    return lab


def section(dashboard, lab, strategy, name, **options):
    return dashboard(lab, "review", **options).jump(Jump("review", strategy.lower(), section=name))


@pytest.mark.parametrize("name", FILLED)
def test_the_charts_of_a_verdict(dashboard, reviewed, size, name):
    ui = section(dashboard, reviewed, "TwinTurbo_v2", name, size=size)
    assert FILLED[name] in ui.snapshot().press("enter").text


@pytest.mark.parametrize("name", EMPTY)
def test_a_chart_without_data_says_what_would_give_it(dashboard, reviewed, size, name):
    ui = section(dashboard, reviewed, "Rare", name, size=size)
    assert EMPTY[name] in ui.words
    ui.snapshot()


def test_two_parameters_make_a_grid_that_shows_a_spike(dashboard, lab, size):
    rows = (f"{2 if (a, b) == (10, 40) else 0.1},fast={a};slow={b}" for a in (5, 10, 15) for b in (20, 40, 60, 80))
    ui = section(dashboard, sweep(lab, "Spike", "params", rows), "Spike", "Settings", size=size)
    assert "Sharpe ratio of 2.00, and the 8 nearest have a median of 0.10" in ui.words
    assert re.search(r"10 +0.10 +◆2.00 +0.10", ui.text)
    ui.snapshot()


def test_one_parameter_is_a_line_and_its_name_stays_text(dashboard, lab, size):
    rows = (f"{1 - abs(n - 30) / 40},[bold]日本={n}" for n in range(10, 90, 10))
    ui = section(dashboard, sweep(lab, "Hill", "params", rows), "Hill", "Settings", size=size)
    assert "[bold]日本 = 30" in ui.text
    assert "the 2 nearest have a median of 0.75" in ui.words
    ui.snapshot()


def test_a_candidate_is_beyond_luck_exactly_when_it_holds(lab, tmp_path):
    for tenths in range(8, 34, 3):
        backtest(tmp_path / "runs", f"Edge{'abcdefghijklmnopqrstuvwxyz'[tenths - 8] * 3}", tenths / 10)
    lab.ingest.paths([tmp_path / "runs"], Actor.USER)
    lab.judge_runs()
    verdicts = set()
    for row in lab.review.listing.rows():
        grounds = lab.review.grounds(row.review)
        among = grounds.among_trials()
        assert (grounds.review, len(among.trials)) == (row.review, row.review.trials)
        assert (among.candidate > among.by_luck) == (row.review.verdict is Verdict.HOLDS)
        verdicts.add(row.review.verdict)
    assert verdicts == {Verdict.HOLDS, Verdict.COULD_BE_LUCK}


def test_the_forward_range_holds_most_records_like_the_backtest(lab, tmp_path):
    backtest(tmp_path / "runs", "Steady", 2, days=730, start="2022-01-01")
    dry_run(tmp_path / "runs" / "bot.sqlite", "Steady", gains(2, 60, seed=3))
    lab.ingest.paths([tmp_path / "runs"], Actor.USER)
    lab.judge_runs()
    last = lab.review.grounds(lab.review.get("Steady")).forward().expected()[-1]
    assert last.made == pytest.approx(sum(gains(2, 60, seed=3)), abs=1e-5)
    assert (last.low + last.high) / 2 == pytest.approx(last.made, abs=1e-5)
    assert (last.high - last.low) / 2 == pytest.approx(1.645 * 0.02 * math.sqrt(60 + 60 * 60 / 730), rel=1e-3)


def test_the_day_of_falling_below_is_marked(dashboard, reviewed):
    assert section(dashboard, reviewed, "Harmonics_fix", "Forward").text.count("✗") == 2


def test_the_months_compound_to_the_stated_return(reviewed):
    detail = reviewed.runs.detail(1)
    months = monthly_returns(detail)
    assert [*months] == [(2023, month) for month in range(1, 13)]
    assert math.prod(1 + gain for gain in months.values()) - 1 == pytest.approx(detail.run.total_return, abs=1e-6)


def test_one_high_and_one_low_among_100_000_points_are_drawn():
    equity = [100.0] * 100_000
    equity[30_001], equity[70_003] = 150, 60
    _, top, *_, bottom, _, deepest, _ = drawn(equity_chart(run_of(equity), SMALL))
    for line, label in ((top, "+50%"), (bottom, "-40%"), (deepest, "-60%")):
        assert re.fullmatch(f"{re.escape(label)}┤ +{FINE}+ *", line)
    assert {"▁", "█"} < set(sparkline(equity, 20).plain)


@pytest.mark.parametrize(
    "equity", [[5], [5, 5, 5], [1, math.nan, 2], [1, math.inf], [1e-300, 1e300], [1, 1e99], [3, -4]]
)
@pytest.mark.parametrize("room", [SMALL, Room(20, 3, zoomed=False), Room(156, 43, zoomed=True)])
def test_any_curve_is_drawn_within_its_room(equity, room):
    detail = run_of(equity, market_return=0.2)
    for blocks in (*(chart(detail, room) for chart in RUN_CHARTS.values()), two_runs_chart([detail, detail], room)):
        lines = drawn(blocks, room)
        assert 0 < len(lines) <= max(room.height, 16)
        assert not re.search("nan|inf|…", "".join(lines[1:] if room.width > 20 else ()))


def test_a_market_is_a_line_only_where_its_path_is_known():
    total_only = run_of([100, 110, 130], market_return=0.2)
    assert "".join(drawn(equity_chart(total_only, SMALL))).count("◆") == 2
    assert "market +900.0%, off the scale" in drawn(equity_chart(run_of([100, 110], market_return=9), SMALL))[0]
    series = replace(total_only.series, market=[*zip(total_only.series.equity_times, (50, 40, 60), strict=True)])
    stored = unpack_series(pack_series(series))
    assert ([*stored.equity_times], stored.market) == (series.equity_times, series.market)
    assert "◦◦◦" in next(
        line for line in drawn(equity_chart(replace(total_only, series=stored), SMALL)) if "-20%" in line
    )


def test_a_curve_that_hides_part_of_a_fall_says_so():
    legend = drawn(equity_chart(run_of([100, 95, 120], max_drawdown=0.3), SMALL))[0]
    assert "drawdown 30.0% (5.0% on this curve)" in legend


def test_threads_do_not_draw_into_each_others_charts():
    def draw(seed):
        return drawn(equity_chart(run_of([100 + 500 * each for each in gains(1, 200, seed)]), SMALL))

    with ThreadPoolExecutor(4) as threads:
        assert [*threads.map(draw, range(16))] == [*map(draw, range(16))]


def test_two_runs_differ_by_mark_in_plain_ascii(dashboard, reviewed, size):
    ui = dashboard(reviewed, "runs", size=size, ascii_only=True, theme="16-colour").press("G m k")
    assert re.search(r"\*\* run 1 \+1.3% \| o run 2", ui.text)
    assert ("oooo" in ui.text, "****" in ui.text, "?" in "".join(ui.lines[1:-1])) == (True, True, False)
    ui.snapshot()


def test_pipeline_and_approvals_draw_what_the_gate_weighs(dashboard, scene, size):
    edge = scene.lab.strategies.detail(FOR_LIVE).edge
    ui = dashboard(scene.lab, "pipeline", size=size).jump(Jump("pipeline", FOR_LIVE, section="Luck"))
    assert edge.explanation in ui.press("enter").words
    ui.snapshot("luck").jump(Jump("pipeline", NEW, section="Luck"))
    assert "This needs an attached run" in ui.words
    ui.snapshot("empty").press("5 l l l")
    assert f"{scene.lab.strategies.detail(FOR_LIVE).paper.closed} paper or live trades" in ui.words
    ui.snapshot("forward")


def test_a_backtest_of_forvens_is_drawn_against_its_benchmark(dashboard, forven, served, size):
    forven.sql("DELETE FROM backtest_results WHERE result_type = 'backtest'")
    add_backtest(forven.home, "S00001", 2.1, market=0.1, config={"params": {"period": 20}})
    served.mirror.refresh()
    ui = dashboard(served, "review", size=size).press("l")
    assert "◦ market +10.0%" in ui.words
    assert "backtest's 90% range" in ui.snapshot().press("h h").words
    review = ui.selected.review
    assert served.review.grounds(review).review == replace(review, seen=served.review.grounds(review).review.seen)


def test_review_tells_whether_a_strategy_is_registered(dashboard, reviewed):
    ui = dashboard(reviewed, "review")
    assert "Stage Not registered. + registers it." in ui.words
    reviewed.strategies.add("TwinTurbo_v2", Actor.USER)
    assert "Stage quick screen as S00001" in ui.changed().words
