from forven_tui.learning.patterns import Pattern
from forven_tui.domain.learning.rewording import relisted, reworded
from forven_tui.learning.findings import cast_votes
from forven_tui.learning.wording import describe, findings, what_would_settle
from tests.domain.learning.trials import FAILS, RULES, WORKS, trial, yearly


def test_a_failure_is_told_with_its_figures() -> None:
    figures = {"market_return": 0.0, "asset": "SP500", "max_drawdown": 0.2}
    runs = [trial(-0.6, year, total_return=-0.1, **figures) for year in (2000, 2001, 2002)]
    runs.append(trial(0.4, 2004, total_return=0.05, **figures))
    ballot = cast_votes(FAILS, runs, RULES)
    assert describe(ballot, RULES) == (
        "RSI failed on 1d in 3 of 4 independent periods (2000 to 2002 and 2004): "
        "Sharpe -0.60 median, lagged the exposure-adjusted market in 3 of 4."
    )
    works, fails = findings(ballot, {run.run_id: run for run in runs})
    assert list(works.values()) == ["It did not fail in 2004 (Sharpe 0.40)"]
    assert list(fails.values()) == [
        "RSI on 1d, 2000 to 2002: Sharpe -0.60, return -10.0%, drawdown 20.0% (medians; 3 runs on SP500)"
    ]


def test_the_market_goes_unmentioned_where_it_is_unknown() -> None:
    ballot = yearly(1.0, pattern=Pattern("combo", "bollinger+rsi", "4h"))
    assert describe(ballot, RULES) == (
        "Bollinger with RSI worked on 4h in 1 of 1 independent period (2000): Sharpe 1.00 median."
    )


def test_a_setting_that_was_lucky_once_is_not_called_the_best() -> None:
    runs = [trial(9.0, 2000, setting="n=1")]
    runs += [trial(n, year, setting=f"n={n}") for n in (2, 3) for year in (2000, 2001, 2002)]
    works, _ = findings(cast_votes(WORKS, runs, RULES), {run.run_id: run for run in runs})
    assert works["best"] == "Best of 2 settings tried, in hindsight: n=3 (Sharpe 3.00 median)"


def test_a_setting_that_missed_some_periods_says_so() -> None:
    runs = [trial(3.0, year, setting="n=1") for year in (2000, 2001)]
    runs += [trial(1.0, year, setting="n=2") for year in (2000, 2001, 2002)]
    works, _ = findings(cast_votes(WORKS, runs, RULES), {run.run_id: run for run in runs})
    assert works["best"].endswith("n=1 (Sharpe 3.00 median, tried in 2 of 3 periods)")


def test_a_failing_familys_best_setting_is_listed_by_how_it_did() -> None:
    for best, expected in ((0.4, (True, False)), (-0.4, (False, True))):
        runs = [trial(sharpe, setting=f"n={n}") for n, sharpe in enumerate((-2.0, -1.0, best))]
        works, fails = findings(cast_votes(FAILS, runs, RULES), {run.run_id: run for run in runs})
        assert ("best" in works, "best" in fails) == expected


def test_a_hypothesis_says_what_would_settle_it() -> None:
    assert what_would_settle(yearly(1, 1), RULES) == "needs 1 more period; 2000 to 2001 are covered"
    assert what_would_settle(yearly(*[1] * 5, *[0] * 4), RULES) == (
        "5 for, 4 against: needs 7 more supporting periods to reach 75%; 2000 to 2008 are covered"
    )
    undated = cast_votes(WORKS, [trial(1.0, None)], RULES)
    assert what_would_settle(undated, RULES) == ("needs 2 more periods; runs without dates share one vote")


def test_only_our_own_description_is_rewritten() -> None:
    assert reworded("ours", "ours", "fresh") == "fresh"
    assert reworded("theirs", "ours", "fresh") == "theirs"


def test_a_list_keeps_added_lines_in_place_and_never_rewrites_a_line_taken_over() -> None:
    written = {"a": "a1", "b": "b1", "c": "c1"}
    lines, written = relisted(["mine", "a1", "b1, edited", "c1"], written, {"a": "a2", "b": "b2"})
    assert lines == ("mine", "a2", "b1, edited")
    lines, _ = relisted(lines, written, {"a": "a3", "b": "b3", "c": "c3"})
    assert lines == ("mine", "a3", "b1, edited", "c3")
