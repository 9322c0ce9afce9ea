import re

import pytest

from forven_tui.learning.extraction import NO_FAMILY, extract
from forven_tui.learning.patterns import Pattern, pattern_from_key
from forven_tui.evidence.trials import Trial, setting_text
from tests.domain.learning.trials import RULES, trial


def supported(family: str, trials: list[Trial]) -> dict[str, int]:
    ballots = extract(family, trials, RULES).ballots
    return {each.pattern.name: len(each.supporting) for each in ballots if each.supporting}


def sweep(**sharpes: list[float]) -> list[Trial]:
    return [
        trial(sharpe, 2000 + index, setting=f"n={name}")
        for name, yearly in sharpes.items()
        for index, sharpe in enumerate(yearly)
    ]


def test_each_timeframe_and_regime_is_its_own_claim() -> None:
    trials = [trial(1.0, given_regime="HIGH_VOL"), trial(-1.0, timeframe="5m")]
    assert supported("rsi", trials) == {
        "indicator-rsi-1d": 1,
        "regime-high-vol-rsi": 1,
        "failure-rsi-5m": 1,
    }


def test_a_pair_of_families_is_a_combo() -> None:
    assert supported("bollinger+rsi", [trial(1.0)]) == {"combo-bollinger-rsi-1d": 1}


def test_only_the_best_supported_setting_is_a_pattern() -> None:
    trials = sweep(a=[1, 1, 1], b=[3, 3, 0], c=[0, 0, 0], d=[0, 0, 0], e=[0, 0, 0])
    assert supported("rsi", trials) == {"params-rsi-1d-n-a": 3}


def test_a_setting_no_better_than_its_family_is_no_pattern() -> None:
    assert supported("rsi", sweep(a=[1, 1, 1], b=[1, 1, 1])) == {"indicator-rsi-1d": 3}


def test_a_followed_setting_keeps_the_lead_on_equal_votes_and_loses_it_on_fewer() -> None:
    followed = Pattern("params", "rsi", "1d", setting="n=a")
    losers = {"c": [0.0] * 3, "d": [0.0] * 3, "e": [0.0] * 3}
    assert not extract("rsi", sweep(a=[1, 1], b=[2, 2], **losers), RULES, [followed]).outranked
    assert extract("rsi", sweep(a=[1, 1], b=[2, 2, 2], **losers), RULES, [followed]).outranked


def test_runs_that_teach_nothing_say_why() -> None:
    runs = [trial(1.0, trades=9), trial(None), trial(1.0, excluded=True), trial(1.0, trades=10)]
    assert list(extract("rsi", runs, RULES).unusable.values()) == [
        "under 10 trades",
        "no usable Sharpe ratio",
        "excluded by the operator",
    ]
    assert list(extract("", runs[-1:], RULES).unusable.values()) == [NO_FAMILY]


def test_a_setting_has_one_spelling() -> None:
    assert setting_text({"n": 20.0, "k": 0.1 + 0.2}) == setting_text({"k": 0.3, "n": 20})


@pytest.mark.parametrize(
    ("family", "spelled"),
    [("crème", "creme"), ("cre\u0300me", "creme"), ("größe", "grosse"), ("łódź", "lodz"), ("søren-æon", "soren-aeon")],
)
def test_accents_come_off_a_name(family: str, spelled: str) -> None:
    assert Pattern("failure", family, "1d").name == f"failure-{spelled}-1d"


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
    assert first.name != second.name
    assert pattern_from_key(first.key) == first
    for name in (first.name, second.name):
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", name)
        assert len(name) <= 64
