"""The quick forms. `benchmarks.survival` runs the long ones."""

from itertools import pairwise

import pytest

from forven_tui.core.permissions import Actor
from tests.builders import write_skill
from tests.survival.kills import JOBS, Trial, build_lab
from tests.survival.processes import PROCESSES, out_of_step
from tests.survival.writers import SUBJECTS, race, write_without_pause


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kills")
    build_lab(folder / "original")
    return folder


@pytest.mark.parametrize("subject", SUBJECTS)
def test_four_writers_lose_nothing_and_a_reader_never_sees_half_a_file(home, subject):
    result = race(home, subject, updates=40)
    assert (result.lost, result.torn, result.faults) == (0, 0, [])
    assert result.reads > 0


def test_a_process_that_writes_without_pause_starves_no_other(lab, home):
    started, stop = PROCESSES.Event(), PROCESSES.Event()
    busy = PROCESSES.Process(target=write_without_pause, args=(home, started, stop), daemon=True)
    busy.start()
    assert started.wait(60)
    for _ in range(10):
        lab.memory.add("mine", Actor.USER)
    stop.set()
    busy.join()
    turns = lab.memory.note().body.split()
    assert (turns.count("mine"), len(turns) < 100) == (10, True)


@pytest.mark.parametrize("job", JOBS)
def test_a_kill_at_any_step_leaves_files_history_and_events_in_step(folder, job):
    trial = Trial(folder, job)
    assert all(before != after for before, after in pairwise(trial.states))
    for step in range(0, trial.steps, 3):
        assert trial.kill(step=step, again_at=step // 3 % 4 if step % 2 else None) == [], f"killed at step {step}"


def test_the_check_notices_a_file_or_an_event_that_is_out_of_step(lab, home):
    path = write_skill(home, "one")
    lab.skills.refresh()
    before = path.read_text()
    lab.outcomes.close("one", "S1", "positive", 0.03, Actor.BRAIN)
    assert out_of_step(lab) == []
    path.write_text(before)
    lab.store.own.execute_sql("DELETE FROM skill_outcome_events")
    assert [fault.split()[1] for fault in out_of_step(lab)] == ["lacks", "has"]
