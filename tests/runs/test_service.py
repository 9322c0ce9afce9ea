import io

import pytest

from forven_tui.core.csv_export import write_csv
from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.ingest.service import IngestOptions
from forven_tui.lab.lab import create_lab
from forven_tui.runs.records import LONGEST_NOTE, RunLabels
from tests.importers.samples import every_sample
from tests.runs.sweeps import SKILL, learn_sweep


@pytest.fixture
def runs(lab):
    return learn_sweep(lab).runs


def confidence(lab):
    lab.skills.refresh()
    return lab.skills.row(SKILL).confidence


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("macd", [7]),
        ("level", [6]),
        ("strategy:rsi sharpe>=1.2", [6, 4, 2]),
        ("family:MACD", [7]),
        ("asset:comp timeframe:1d", [7]),
        ("drawdown<8% trades>10", [2]),
        ("return>0.15 win=55%", [6, 2]),
        ("start>=2017 end<2019", [4, 3]),
        ("is:skipped", [6]),
        ("-is:counted", [6]),
        ("is:equity", [4]),
        (f"for:{SKILL}", [4, 3, 2, 1]),
        (f"against:{SKILL}", [5]),
        ("id:2,7 tool:forven source:sweep age<1d", [7, 2]),
    ],
)
def test_filters(runs, text, ids):
    assert [run.id for run in runs.listing.rows(Query(text))] == ids
    assert runs.listing.count(Query(text)) == len(ids)


def test_the_runs_of_a_pattern_carry_their_sides(runs):
    assert [run.side for run in runs.listing.rows(Query(f"pattern:{SKILL}"))] == ["against", *["for"] * 4]
    assert {run.side for run in runs.listing.rows()} == {None}


def test_every_order_pages_through_every_run_with_unknown_figures_last(lab, runs):
    lab.ingest.value({"trades": 3, "sharpe": None}, "posted", Actor.AGENT)
    for sort in set(runs.listing.sorts) - {"newest"}:
        first = runs.listing.page(Query(sort=sort), limit=3)
        ids = [run.id for run in first.rows + runs.listing.page(Query(sort=sort), start=first.entries[-1].place).rows]
        assert (sorted(ids), ids[-1]) == ([*range(1, 9)], 8), sort
    assert [run.id for run in runs.listing.rows(Query(sort="sharpe"), 3)] == [6, 2, 4]


def test_a_run_says_why_it_was_or_was_not_counted(runs):
    assert (runs.get(6).counted, runs.get(6).reason) == (False, "under 10 trades")
    assert (SKILL, "against") in runs.detail(5).patterns


def test_excluding_a_run_scores_its_skill_again_and_including_it_undoes_that(lab, runs):
    assert confidence(lab) == 0.6752
    runs.set_excluded([5], True, Actor.UI)
    assert lab.judge_runs().names("updated") == [SKILL]
    assert confidence(lab) == 0.686
    runs.set_excluded([5], True, Actor.UI)
    assert not lab.judge_runs()
    runs.set_excluded([5], False, Actor.UI)
    lab.judge_runs()
    assert confidence(lab) == 0.6752


def test_a_note_and_an_exclusion_outlast_another_import(lab, runs):
    runs.set_note(5, "Bad prices in March.", Actor.UI)
    runs.set_excluded([5], True, Actor.UI)
    lab.judge_runs()
    learn_sweep(lab)
    assert (runs.get(5).note, runs.get(5).excluded, runs.listing.count()) == ("Bad prices in March.", True, 7)


def test_a_label_moves_a_run_to_another_family_until_it_is_emptied(lab, runs):
    runs.label([5], RunLabels(strategy="SmaCross"), Actor.UI)
    lab.judge_runs()
    learn_sweep(lab)
    assert (runs.get(5).judged_family, runs.listing.count()) == ("sma", 7)
    assert confidence(lab) == 0.686
    runs.label([5], RunLabels(strategy=""), Actor.UI)
    lab.judge_runs()
    assert (runs.get(5).strategy, runs.get(5).judged_family) == ("RsiDip", "rsi")


def test_refused_changes_change_nothing(runs):
    runs.set_note(1, "first", Actor.UI)
    before = [*runs.listing.rows()]
    with pytest.raises(NotFoundError, match="No run 99"):
        runs.set_excluded([1, 99], True, Actor.UI)
    with pytest.raises(NotFoundError):
        runs.set_note(10**30, "x", Actor.UI)
    with pytest.raises(ForbiddenError):
        runs.set_excluded([5], True, Actor.AGENT)
    with pytest.raises(ConflictError, match="first"):
        runs.set_note(1, "second", Actor.UI, seen="")
    with pytest.raises(InvalidInputError):
        runs.set_note(1, "x" * (LONGEST_NOTE + 1), Actor.UI)
    with pytest.raises(InvalidInputError, match="TREND_UP"):
        runs.label([1], RunLabels(regime="sideways"), Actor.UI)
    assert [*runs.listing.rows()] == before


def test_an_export_is_known_to_its_lab_and_gives_another_the_same_figures(lab, tmp_path, clock):
    for sample in every_sample():
        lab.ingest.content(sample, "sample", Actor.USER, IngestOptions(RunLabels(strategy="=Sum", timeframe="4h")))
    lab.learning.learn()
    before, export = [*lab.runs.listing.rows()], io.StringIO()
    write_csv(before, export)
    assert lab.ingest.content(export.getvalue().encode(), "runs.csv", Actor.USER).new_runs == 0
    assert [*lab.runs.listing.rows()] == before
    with create_lab(tmp_path / "other", clock=clock) as other:
        report = other.ingest.content(export.getvalue().encode(), "runs.csv", Actor.USER)
        copies = [other.runs.get(run_id).figures() | {"family": None} for run_id in report.run_ids]
    assert copies == [run.figures() for run in before]
