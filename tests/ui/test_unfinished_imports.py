"""A large import that is cut short leaves trials out, which must not let luck pass for an edge."""

import shutil

import pytest

from forven_tui.approvals.rules import NotAppliedError
from forven_tui.core.permissions import Actor
from forven_tui.ingest.intake import Intake
from forven_tui.ingest.outcome import Occasion
from tests.pipeline.bench import GO_LIVE, Bench
from tests.pipeline.test_edge import gate, on_paper, years


@pytest.fixture
def bench(home, clock):
    return Bench(home, clock)


@pytest.fixture
def lab(bench):
    with bench.lab:
        yield bench.lab


@pytest.fixture
def cut_short(lab, tmp_path, monkeypatch):
    """Stores the first of three files, as a process would that ended then."""
    (folder := tmp_path / "results").mkdir()
    for name in "abc":
        (folder / f"{name}.csv").write_text(f"strategy,start,end,trades,sharpe\n{name},2021-01-01,2022-01-01,80,1.4\n")
    monkeypatch.setattr("forven_tui.ingest.intake._FILES_IN_A_LOT", 1)

    def end(progress):
        if progress.done == 1 and progress.label == "Reading files":
            raise InterruptedError

    def cut(occasion=Occasion.TYPED):
        paths = sorted(folder.iterdir()) if occasion is Occasion.WATCHED else [folder]
        with pytest.raises(InterruptedError):
            Intake(lab.store, lab.ingest, lab.trades, occasion).run([*map(str, paths)], end)
        return folder

    return cut


@pytest.mark.parametrize("occasion", [Occasion.TYPED, Occasion.WATCHED])
def test_nothing_is_put_up_to_go_live_until_it_is_finished(bench, lab, cut_short, occasion):
    strategy = on_paper(bench, sharpe=1.1, **years(2018, 2021))
    folder = cut_short(occasion)
    bench.cycle()
    assert (bench.waiting(), gate(bench, strategy).value_text) == ([], "awaiting import")
    assert lab.review.headline().partly_imported
    lab.ingest.paths([folder], Actor.USER)
    bench.cycle()
    assert (len(bench.waiting()), lab.imports.waiting(), lab.status.read().notices) == (1, [], ())


def test_an_earlier_request_waits_for_it_too(bench, lab, cut_short):
    strategy = on_paper(bench, sharpe=1.1, **years(2018, 2021))
    bench.cycle()
    request, folder = bench.waiting(), cut_short()
    with pytest.raises(NotAppliedError, match="awaiting import"):
        bench.decide(strategy, GO_LIVE)
    bench.cycle()
    lab.ingest.paths([folder], Actor.USER)
    assert [each.id for each in bench.waiting()] == [each.id for each in request]
    bench.decide(strategy, GO_LIVE)


def test_every_pane_says_so_and_stopping_again_does_not_hide_it(dashboard, lab, cut_short):
    lab.imports.begin(path := str(cut_short()))
    lab.imports.reading = [path]
    lab.imports.give_up()
    lab.imports.run([], Occasion.RESUMED)
    assert "An import is unfinished, so verdicts lack trials" in dashboard(lab, "memory").words


def test_the_menu_finishes_it(dashboard, lab, cut_short, size):
    cut_short()
    ui = dashboard(lab, "memory", size=size).menu("answer for files").snapshot().press("enter")
    assert (lab.runs.listing.count(), lab.imports.waiting()) == (3, [])
    assert "unfinished" not in ui.words


def test_if_its_files_are_gone_only_a_yes_makes_the_part_count_as_the_whole(dashboard, lab, cut_short):
    shutil.rmtree(cut_short())
    ui = dashboard(lab).menu("answer for files").press("j enter enter n")
    assert lab.review.headline().partly_imported
    ui.menu("answer for files").press("j enter y")
    assert (lab.review.headline().partly_imported, lab.imports.waiting()) == (False, [])
