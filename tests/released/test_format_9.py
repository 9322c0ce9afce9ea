"""A lab that the first release really wrote."""

import tarfile

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import create_lab, open_lab
from tests.learning.feeding import hypotheses, outcome, skill, skill_names
from tests.released.format_9 import ARCHIVE, write_results

NASOS = "indicator-naso-sv-1h"
SKILLS = ["failure-no-tank-ai-15-fix-1h", "failure-no-tank-ai-1h", "indicator-gone-away-1h", NASOS]


@pytest.fixture
def old(home, clock):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(home.parent, filter="data")
    with open_lab(home, clock=clock) as lab:
        yield lab


@pytest.fixture
def results(tmp_path):
    return write_results(tmp_path / "results")


def read_again(lab, results):
    report = lab.ingest.paths([results], Actor.USER)
    lab.judge_runs()
    return report


def adds_up(lab, name):
    found = skill(lab, name)
    return sum(line.amount or 0 for line in lab.learning.explain(found)) == pytest.approx(found.confidence)


def test_it_opens_whole_and_can_be_reviewed_before_anything_is_read_again(old, cli):
    assert (skill_names(old), skill(old, NASOS).confidence, adds_up(old, NASOS)) == (SKILLS, 0.7143, True)
    assert old.consolidation.preview().reage == ()
    assert cli.json("review", "NASOSv4")["verdict"] == "holds"
    assert skill(old, NASOS).version == 2


@pytest.mark.parametrize("first", ["stats.csv", "stats-trades.csv"])
def test_the_next_import_completes_its_runs_in_place(old, results, tmp_path, clock, first):
    before = {run.id: run for run in old.runs.listing.rows()}
    old.ingest.paths([results / first], Actor.USER)
    report = read_again(old, results)
    # The release took two rows that differed only in `from` and `to` for one run.
    assert (report.new_runs, report.new_trades) == (1, 0)
    after = {run.id: run for run in old.runs.listing.rows()}
    assert [(after[key].name, after[key].recorded_at) for key in before] == [
        (run.name, run.recorded_at) for run in before.values()
    ]
    (noted,) = (run for run in after.values() if run.note)
    assert (noted.note, noted.asset, noted.max_drawdown) == ("Mine.", "My pairs", 0.4)
    assert old.runs.detail(noted.id).strategies == (("S00001", "backtest"),)

    def contents(lab):
        runs = [run for run in lab.runs.listing.rows() if run.name != "GoneAway"]
        return sorted(repr((run.figures() | {"asset": None}, lab.runs.detail(run.id).series)) for run in runs)

    with create_lab(tmp_path / "fresh", clock=clock) as fresh:
        read_again(fresh, results)
        assert contents(old) == contents(fresh)
    assert read_again(old, results).new_runs == 0


def test_skills_keep_their_names_and_past_and_are_scored_again(old, results):
    outcome(old, -0.05, name=NASOS)
    history = old.skills.history(NASOS)
    read_again(old, results)
    assert skill_names(old) == SKILLS
    assert old.skills.history(NASOS)[1:] == history
    found = skill(old, NASOS)
    assert (found.what_works[0], found.sample_size, found.confidence) == (
        "My own line",
        3,
        pytest.approx(0.676, abs=0.002),
    )
    assert found.description.startswith("NASOS worked on 1h in 3 of 3 backtests")
    # Both skills of the two families that are now one rest on all of its runs.
    assert [skill(old, name).sample_size for name in SKILLS] == [6, 6, 3, 3]
    assert all(adds_up(old, name) and not skill(old, name).contested for name in SKILLS)


def test_a_hypothesis_keeps_its_number_under_a_better_name_and_a_dismissed_one_stays_away(old, results):
    before = hypotheses(old)["indicator-e-0-v-1-e-1h"]
    read_again(old, results)
    after = hypotheses(old)
    assert (after["indicator-e0v1e-1h"].id, after["indicator-e0v1e-1h"].backtest_ids) == (
        before.id,
        before.backtest_ids,
    )
    assert not [name for name in after if "bin" in name or "e-0-v" in name]


def test_a_hypothesis_can_be_promoted_before_the_first_import(old):
    name = old.hypotheses.promote(hypotheses(old)["indicator-e-0-v-1-e-1h"], Actor.USER)
    assert (skill(old, name).sample_size, adds_up(old, name)) == (1, True)
