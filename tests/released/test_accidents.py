"""Deaths and false dates in a lab that the first release really wrote."""

import tarfile

import pytest

from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.ingest.service import IngestOptions
from forven_tui.lab.lab import open_lab
from forven_tui.strategies.records import Role
from tests.pipeline.accidents import run
from tests.released.accidents import ARCHIVE, FALSE_DATES, SKILL


@pytest.fixture
def old(home, clock):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(home.parent, filter="data")
    clock.advance(days=30)
    with open_lab(home, clock=clock) as lab:
        yield lab


def refunded(lab):
    return [lab.strategies.get(each.strategy_id).name for each in lab.outcomes.listing.rows(Query("change>0"))]


def test_a_revival_from_before_the_upgrade_is_honoured_by_the_first_cycle(old):
    old.brain.tick()
    assert refunded(old) == ["Mended"]
    (lesson,) = old.lessons.search("Sharpe floor")
    assert (lesson.confidence, len(lesson.evidence_decisions), old.approvals.pending_count()) == (0.5, 1, 0)


def test_its_deaths_are_taken_back_only_with_their_evidence(old):
    for name, stage in (("Early", Stage.GAUNTLET), ("Weak", Stage.GAUNTLET), ("Dethroned", Stage.PAPER)):
        old.strategies.move(name, stage, Actor.USER)
    assert refunded(old) == []
    for name in ("Early", "Weak"):
        holdouts = [run(year, strategy=name) for year in (2019, 2020)]
        old.ingest.value(holdouts, "a test", Actor.USER, IngestOptions(attach_to=name, role=Role.OUT_OF_SAMPLE))
    old.trades.remove(Query(), actor=Actor.USER)
    old.brain.tick()
    assert refunded(old) == ["Mended", "Dethroned", "Early"]
    assert old.skills.skills([SKILL])[SKILL].confidence == 0.55


def test_false_dates_count_no_days(old, cli):
    runs = old.runs.by_id(range(1, 5))
    years = [(run.start and run.start.year, run.end and run.end.year) for run in runs.values()]
    assert years == [(None, 2024), (2020, None), (None, None), (1962, 1969)]
    assert "2020-01-01 to 2124-12-31" in runs[2].note
    assert [round(cli.json("review", run.strategy)["years"] or 0) for run in runs.values()] == [0, 0, 0, 8]
    again = [each for each in FALSE_DATES if each["strategy"] != "Keltner"]
    assert old.ingest.value(again, "a test", Actor.USER).run_ids == [1, 3, 4]
