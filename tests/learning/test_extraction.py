import re

import pytest

from forven_tui.evidence.trials import Traded
from forven_tui.learning.findings import NO_FAMILY, TOO_GOOD, Pattern, extract, pattern_from_key
from forven_tui.runs.wording import setting_text
from tests.evidence.trials import RULES, days, family, trial


def supported(trials, **known):
    findings = extract(family(trials, **known), RULES).findings
    return {each.pattern.name(each.varying): each for each in findings if each.supporting}


def ready(trials, **known):
    return [name for name, each in supported(trials, **known).items() if each.is_ready(RULES)]


def sweep(**sharpes):
    return [trial(each, 2001 + at, {"n": n, "k": 2}) for n, yearly in sharpes.items() for at, each in enumerate(yearly)]


def test_each_timeframe_and_regime_is_its_own_claim():
    trials = [trial(1.0, given_regime="HIGH_VOL"), trial(-1.0, timeframe="5m")]
    assert [*supported(trials)] == ["failure-rsi-5m", "indicator-rsi-1d", "regime-high-vol-rsi"]
    assert [*supported([trial(1.0)], name="bollinger+rsi")] == ["combo-bollinger-rsi-1d"]


@pytest.mark.parametrize(
    ("sharpe", "names"), [(0.51, ["indicator-rsi-1d"]), (0.5, []), (0, []), (-0.01, ["failure-rsi-1d"])]
)
def test_the_sharpe_limits_are_strict(sharpe, names):
    assert [*supported([trial(sharpe)])] == names


def test_a_long_backtest_counts_once_for_each_year_and_one_lucky_year_makes_no_skill():
    assert ready([trial(-2, days(0, 1096))]) == ["failure-rsi-1d"]
    assert ready([trial(-2, days(0, 800))]) == ready([trial(4)]) == []


def test_three_good_weeks_inside_six_losing_years_teach_that_it_fails():
    weeks = [trial(3, days(first, 7)) for first in (100, 900, 1500)]
    assert ready([trial(-0.5, days(0, 2190)), *weeks]) == ["failure-rsi-1d"]


def test_a_setting_is_named_by_what_varies_and_must_survive_its_search():
    trials = sweep(a=[1.7] * 3, b=[0] * 3)
    assert ready(trials) == ["params-rsi-1d-n-a"]
    assert ready(trials, declared=100) == []


def test_a_setting_needs_others_to_differ_from():
    assert [*supported(sweep(a=[2] * 3))] == ["indicator-rsi-1d"]
    exits = [trial(2, params={"stoploss": -n / 10}, tool="freqtrade", name=f"s{n}") for n in (1, 2)]
    assert [*supported(exits)] == ["indicator-rsi-1d"]


def test_a_tracked_setting_is_outranked_by_a_stronger_one():
    tracked = [Pattern("params", "rsi", "1d", setting="k=2, n=a")]
    assert not extract(family(sweep(a=[2, 2], b=[1, 1])), RULES, tracked).outranked
    assert extract(family(sweep(a=[1, 1], b=[2, 2])), RULES, tracked).outranked == {*tracked}


@pytest.mark.parametrize(
    ("traded", "contested"), [(Traded(30, -1), True), (Traded(29, -1), False), (Traded(30, 1), False)]
)
def test_thirty_trades_at_a_net_loss_contest_a_skill(traded, contested):
    (found,) = supported([trial(2, days(0, 1095))], traded={"s": traded, "other": Traded(99, -99)}).values()
    assert found.is_contested(RULES) is contested


def test_runs_that_teach_nothing_say_why():
    runs = [
        trial(1.0, trades=9),
        trial(None),
        trial(1.0, excluded=True),
        trial(30, name="p"),
        trial(1, name="p"),
        trial(1),
    ]
    assert [*extract(family(runs), RULES).unusable.values()] == [
        "under 10 trades",
        "no usable Sharpe ratio",
        "excluded by the operator",
        TOO_GOOD,
        TOO_GOOD,
    ]
    assert [*extract(family(runs[-1:], ""), RULES).unusable.values()] == [NO_FAMILY]


@pytest.mark.parametrize(
    ("params", "spelled"),
    [
        ({"minimal_roi": '{"0": 10}', "stoploss": -0.99}, "roi-1000pct-stoploss-99pct"),
        ({"minimal_roi": '{"0": 0.084, "146": 0.051}'}, "roi-8p4pct"),
        ({"k": 1.5, "levels": "[1, 2]"}, "k-1p5-levels"),
        (dict.fromkeys("abcdef", 1), "a-1-b-1-c-1"),
    ],
)
def test_a_settings_name_is_short_and_sayable(params, spelled):
    assert Pattern("params", "danke", "5m", setting="all").name(setting_text(params)) == f"params-danke-5m-{spelled}"


def test_a_setting_has_one_spelling() -> None:
    assert setting_text({"n": 20.0, "k": 0.1 + 0.2}) == setting_text({"k": 0.3, "n": 20})


@pytest.mark.parametrize(
    ("family", "spelled"),
    [("crème", "creme"), ("cre\u0300me", "creme"), ("größe", "grosse"), ("łódź", "lodz"), ("søren-æon", "soren-aeon")],
)
def test_accents_come_off_a_name(family: str, spelled: str) -> None:
    assert Pattern("failure", family, "1d").name() == f"failure-{spelled}-1d"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (Pattern("indicator", "rsi", "1m"), Pattern("indicator", "rsi", "1M")),
        (Pattern("indicator", "均线"), Pattern("indicator", "突破")),
        (Pattern("params", "rsi", setting="s=-0.1"), Pattern("params", "rsi", setting="s=0.1")),
        (Pattern("failure", "x" * 90 + "a"), Pattern("failure", "x" * 90 + "b")),
        (Pattern("failure", "../up", "/"), Pattern("failure", "../down", "/")),
    ],
)
def test_names_differ_and_obey_the_folder_rule(first: Pattern, second: Pattern) -> None:
    assert first.name() != second.name()
    assert pattern_from_key(first.key) == first
    for name in (first.name(), second.name()):
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)
        assert len(name) <= 64
