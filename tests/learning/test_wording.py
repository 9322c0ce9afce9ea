from dataclasses import replace

import pytest

from forven_tui.evidence.trials import Traded
from forven_tui.learning.files import relisted, reworded
from forven_tui.learning.findings import Pattern, weigh
from forven_tui.learning.wording import Advice, describe, what_would_settle
from forven_tui.runs.series import TradeList
from forven_tui.runs.wording import HOW_TO_DATE
from tests.evidence.trials import RULES, days, family, swings, trial

WORKS, FAILS = Pattern("indicator", "rsi", "1d"), Pattern("failure", "rsi", "1d")


def finding(trials, pattern=WORKS):
    return weigh(pattern, trials, swings(), RULES)


def advice(trials, pattern=WORKS, **known):
    whole = family(trials, **known)
    return Advice(weigh(pattern, trials, whole.swings, RULES), whole, lambda _: TradeList(), RULES)


def test_a_failure_is_told_with_its_figures():
    figures = {"asset": "SP500", "max_drawdown": 0.2, "strategy": "RsiDip"}
    runs = [trial(-0.6, year, total_return=-0.1, **figures) for year in (2001, 2002, 2003)]
    runs.append(trial(0.4, 2005, total_return=0.05, **figures))
    assert describe(finding(runs, FAILS)) == (
        "RSI failed on 1d in 3 of 4 backtests of RsiDip (2001 to 2003 and 2005): pooled Sharpe -0.35. "
        "From backtests only."
    )
    told = advice(runs, FAILS)
    assert told.works == {"exceptions": "It did not fail in 2005 (Sharpe 0.40)"}
    assert [*told.fails.values()] == [
        "RSI failed on 1d in 2001 to 2003. Median of 3 supporting runs of RsiDip on SP500: "
        "Sharpe -0.60, return -10.0%, drawdown 20.0%"
    ]


def test_a_family_is_spelled_as_its_user_spells_it_and_its_trades_are_told():
    found = replace(
        finding([trial(1, strategy="NOTankAi_15_fix")], Pattern("indicator", "notankai", "4h")), traded=Traded(40, -3)
    )
    assert describe(found) == (
        "NOTankAi worked on 4h in 1 of 1 backtest (2001): pooled Sharpe 1.00. On paper or live: 40 trades, net -3.00."
    )


def test_it_names_the_markets_in_which_it_held_and_did_not():
    told = advice(
        [trial(2, asset="BTC"), trial(-1, asset="DOGE"), trial(1, asset="ETH", total_return=0.1, market_return=2)]
    )
    assert told.works["markets"] == "It held on BTC (Sharpe 2.00)"
    assert told.fails["markets"] == "It did not hold on ETH (Sharpe 1.00, credited with 0.00) and DOGE (Sharpe -1.00)"


def test_one_long_run_with_its_days_says_in_which_years_it_held():
    run = trial(1, days(0, 1095), smoothing=1)
    returns = [(0.1 if day % 2 else -0.1) + (0 if 365 <= day < 730 else 0.01) for day in range(1095)]
    told = advice([run], daily={run.run_id: returns})
    assert told.works["support"].startswith("RSI held on 1d in 2001 and 2003.")
    assert told.fails["exceptions"].startswith("It did not hold in 2002 (")


def test_only_settings_that_held_across_periods_are_called_so():
    by_setting = {1: [9], 2: [1, 1, 1], 3: [6, -0.5, -0.5], 4: [0, 0, 0]}
    told = advice(
        [
            trial(each, 2001 + at, {"n": n, "k": 2})
            for n, sharpes in by_setting.items()
            for at, each in enumerate(sharpes)
        ]
    )
    assert (
        told.works["best"]
        == "Settings that held across periods, of 3 settings tried: n=2 (3 of 3 periods, Sharpe 1.00)"
    )
    assert told.fails["worst"] == "Worst of 3 settings tried: n=4 (Sharpe 0.00)"


@pytest.mark.parametrize(("best", "expected"), [(0.4, (True, False)), (-0.4, (False, True))])
def test_a_failing_familys_best_setting_is_listed_by_how_it_did(best, expected):
    told = advice([trial(sharpe, params={"n": n}) for n, sharpe in enumerate((-2, -1, best))], FAILS)
    assert ("best" in told.works, "best" in told.fails) == expected


@pytest.mark.parametrize(
    ("runs", "needs"),
    [
        ([trial(2, 2001), trial(2, 2002)], "1 more supporting backtest; covered: 2001 to 2002"),
        ([trial(1) for _ in range(3)], "strength 1.645 (it has 1.00); covered: 2001"),
        ([trial(6, days(0, 31)) for _ in range(3)], "59 more days; covered: Jan 2001"),
        ([trial(1, None)], f"2 more supporting backtests and dates for its runs ({HOW_TO_DATE})"),
        (
            [trial(sharpe, days(0, 7300)) for sharpe in (0.6, -0.0)],
            "strength 1.645 (it has 1.34) and a credited Sharpe above 0.5 (it has 0.30); covered: 2001 to 2020",
        ),
    ],
)
def test_a_hypothesis_says_which_is_missing(runs, needs):
    assert what_would_settle(finding(runs), RULES) == f"needs {needs}"


def test_only_our_own_description_is_rewritten():
    assert reworded("ours", "ours", "fresh") == "fresh"
    assert reworded("theirs", "ours", "fresh") == "theirs"


def test_a_list_keeps_added_lines_in_place_and_never_rewrites_a_line_taken_over():
    written = {"a": "a1", "b": "b1", "c": "c1"}
    lines, written = relisted(["mine", "a1", "b1, edited", "c1"], written, {"a": "a2", "b": "b2"})
    assert lines == ("mine", "a2", "b1, edited")
    lines, _ = relisted(lines, written, {"a": "a3", "b": "b3", "c": "c3"})
    assert lines == ("mine", "a3", "b1, edited", "c3")
