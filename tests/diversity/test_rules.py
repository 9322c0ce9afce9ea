import pytest

from forven_tui.diversity.rules import assess
from forven_tui.diversity.settings import DiversitySettings

RULES = DiversitySettings()


@pytest.mark.parametrize(("count", "level"), [(27, None), (28, "soft"), (43, "soft"), (44, "hard")])
def test_saturation_at_its_edges(count: int, level: str | None) -> None:
    recent = ["rsi"] * count + [f"family-{n}" for n in range(80 - count)]
    assert assess(recent, [], RULES).tally("rsi").saturation == level


@pytest.mark.parametrize(
    ("recent", "saturated"),
    [("rsi", []), ("rsi ema", []), ("rsi rsi ema ema", []), ("rsi rsi rsi ema ema", ["rsi"])],
)
def test_one_or_two_strategies_are_no_crowd(recent: str, saturated: list[str]) -> None:
    assert [tally.family for tally in assess(recent.split(), [], RULES).saturated] == saturated


@pytest.mark.parametrize(("failed", "survived", "dead"), [(7, 0, False), (8, 0, True), (30, 1, False)])
def test_a_dead_region_at_its_edges(failed: int, survived: int, dead: bool) -> None:
    report = assess([], [("rsi", False)] * failed + [("rsi", True)] * survived, RULES)
    tally = report.tally("rsi")
    assert (tally.attempts, tally.survivors) == (failed + survived, survived)
    assert report.dead == ([tally] if dead else [])


def test_strategies_without_a_family_dilute_but_are_no_region() -> None:
    report = assess([""] * 9 + ["rsi"], [("", False)] * 9, RULES)
    assert [(tally.family, tally.share) for tally in report.families] == [("rsi", 0.1)]


def test_an_empty_lab() -> None:
    report = assess([], [], RULES).as_json()
    assert report["saturated"] == report["dead"] == report["families"] == []
