"""How an end that waits, and one that was taken back, read on a narrow screen."""

from tests.pipeline.accidents import died, folds, holdout, in_gauntlet, revive
from tests.pipeline.conftest import bench

__all__ = ["bench"]


def test_the_list_shows_when_a_strategy_will_end(dashboard, bench):
    folds(bench, in_gauntlet(bench))
    assert "ends 08:27 UTC Out-of-sample" in dashboard(bench.lab, "pipeline", size=(80, 24)).line_with(">  S00001")


def test_the_log_shows_a_penalty_as_undone(dashboard, bench):
    strategy, _ = died(bench)
    holdout(bench, strategy)
    revive(bench, strategy)
    ui = dashboard(bench.lab, "outcomes", size=(80, 24))
    assert "undone -0.05" in ui.words
    assert "S00001 was revived: the evidence against it was withdrawn" in ui.words
