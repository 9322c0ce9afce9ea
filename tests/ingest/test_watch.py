import sys
from pathlib import Path

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.ingest import batch
from forven_tui.ingest.settings import IngestSettings
from forven_tui.ingest.watch import Watch
from forven_tui.lab.lab import create_lab, open_lab
from tests.importers.samples import OWN_CSV, freqtrade
from tests.terminal import until


class Watched:
    """A folder under a watch whose time is ours to move."""

    def __init__(self, folder):
        self.folder, self.now = folder, 0.0
        self.watch = Watch([str(folder)], IngestSettings(), folder / "quant-skills", timer=lambda: self.now)
        self.after(0)

    def after(self, seconds):
        self.now += seconds
        self.given = self.watch.ready()
        return [Path(found.path).name for found in self.given]

    def write(self, name, text):
        (self.folder / name).write_text(text)


@pytest.fixture(autouse=True)
def no_rest_between_looks(monkeypatch):
    """The rest is a multiple of the processor time that a look took, which no test can set."""
    monkeypatch.setattr("forven_tui.ingest.watch._REST", 0)
    monkeypatch.setattr("forven_tui.ingest.watch._REST_WHILE_FILES_WAIT", 0)


@pytest.fixture
def watched(tmp_path):
    (tmp_path / "results").mkdir()
    return Watched(tmp_path / "results")


def test_a_file_is_given_once_it_has_been_quiet_and_again_when_it_changes(watched):
    watched.write("a.csv", OWN_CSV)
    assert [watched.after(seconds) for seconds in (30, 0.5, 0.5, 30)] == [[], [], ["a.csv"], []]
    watched.write("a.csv", OWN_CSV * 2)
    assert [watched.after(seconds) for seconds in (30, 1)] == [[], ["a.csv"]]


@pytest.mark.parametrize("whole", [freqtrade(), OWN_CSV])
def test_a_writer_that_pauses_in_mid_file_is_waited_for(watched, whole):
    watched.write("a", whole[:-3])
    assert [watched.after(seconds) for seconds in (30, 2, 2)] == [[], [], []]
    watched.write("a", whole)
    assert [watched.after(seconds) for seconds in (1, 1)] == [[], ["a"]]


def test_a_file_that_stays_unfinished_is_given_in_the_end_and_holds_up_no_other(watched):
    watched.write("cut.json", freqtrade()[:-3])
    watched.write("whole.json", freqtrade())
    assert [watched.after(seconds) for seconds in (30, 1, 4)] == [[], ["whole.json"], ["cut.json"]]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_half_a_line_is_waited_for_as_long_as_its_writer_has_the_file_open(watched):
    with open(watched.folder / "a.csv", "w") as writer:
        writer.write(OWN_CSV[:-3])
        writer.flush()
        assert [watched.after(seconds) for seconds in (30, 60, 3600)] == [[], [], []]
    assert watched.after(30) == ["a.csv"]


def test_a_labs_database_in_the_folder_is_given_once_however_often_it_changes(watched):
    for length in range(3):
        watched.write("forven-tui.db", "x" * length)
        assert watched.after(30) + watched.after(30) == ["forven-tui.db"] * (not length)


def test_files_that_arrive_together_make_one_batch(watched):
    watched.write("a.csv", OWN_CSV)
    watched.after(30)
    watched.write("b.csv", OWN_CSV)
    assert [watched.after(seconds) for seconds in (0.5, 0.5, 0.5)] == [[], [], ["a.csv", "b.csv"]]


def test_a_file_that_never_rests_holds_the_others_for_a_while_only(watched):
    watched.write("a.csv", OWN_CSV)
    watched.after(30)
    given = []
    for length in range(8):
        watched.write("sweep.log", "line\n" * length)
        given += watched.after(1)
    assert given == ["a.csv"]


def test_files_that_could_not_be_stored_are_given_again(watched):
    watched.write("a.csv", OWN_CSV)
    assert [watched.after(seconds) for seconds in (30, 1)] == [[], ["a.csv"]]
    watched.watch.retry(watched.given)
    assert [watched.after(seconds) for seconds in (1, 30, 1)] == [[], [], ["a.csv"]]


@pytest.fixture
def watching_lab(home, clock):
    create_lab(home, clock=clock).close()
    (home / "forven-tui.toml").write_text('[ingest]\nwatch = ["results"]\nquiet_seconds = 0\nunfinished_seconds = 0\n')
    with open_lab(home, clock=clock) as lab:
        yield lab


def tick_until(lab, condition):
    until(lambda: lab.ingest.tick() or condition(), "the background import")


def test_folders_in_the_settings_are_imported_in_the_background(watching_lab, home):
    lab, results = watching_lab, home / "results"
    tick_until(lab, lambda: lab.ingest.notices)
    assert lab.ingest.notices == ("results was not imported: No such file or folder.",)

    staging = home / "staging"
    staging.mkdir()
    (staging / "a.csv").write_text(OWN_CSV)
    (staging / "b.json").write_text("{")
    staging.rename(results)
    tick_until(lab, lambda: lab.ingest.progress)
    tick_until(lab, lambda: not lab.ingest.progress)
    assert [run.counted is not None for run in lab.runs.listing.rows()] == [True, True]
    assert lab.ingest.notices == ("b.json was not imported: The JSON ends too soon. Was the file cut off?",)

    (results / "b.json").unlink()
    tick_until(lab, lambda: not lab.ingest.notices)


def test_files_known_from_before_start_no_process(watching_lab, home, monkeypatch):
    monkeypatch.setattr(batch, "_SETTLED_NANOSECONDS", -(10**18))
    (home / "results").mkdir()
    (home / "results" / "a.csv").write_text(OWN_CSV)
    watching_lab.ingest.paths([home / "results"], Actor.USER)
    watching_lab.ingest.tick()
    assert watching_lab.ingest.progress is None


def test_an_import_that_is_stopped_is_tried_again(watching_lab, home):
    (home / "results").mkdir()
    (home / "results" / "a.csv").write_text(OWN_CSV)
    with watching_lab.store.write():  # Without the lock, the import cannot finish first.
        watching_lab.ingest.tick()
        watching_lab.service_stops[-1]()
    watching_lab.ingest.tick()
    assert watching_lab.ingest.notices == ("Watched files wait to be imported: the process was interrupted.",)
    tick_until(watching_lab, lambda: not watching_lab.ingest.notices)
    assert watching_lab.runs.listing.count() == 2
