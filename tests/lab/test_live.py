import shutil
import subprocess
import threading

import pytest
import watchfiles

from forven_tui.core import watcher
from forven_tui.core.status import Progress, Topic
from forven_tui.lab import changes
from tests.builders import skill_text, write_hypothesis, write_skill
from tests.terminal import PATIENCE_SECONDS, PROGRAM, until


class Follower:
    """Looks at the lab only when told of a change, as the dashboard does."""

    def __init__(self, lab):
        self.lab, self.topics, self.seen = lab, set(), []
        self._told = threading.Condition()
        lab.live.start(self._on_change, only_watch=True)

    def _on_change(self, topics):
        with self._told:
            self.topics |= topics
            self.seen.append({row.name: row.problem or row.confidence for row in self.lab.skills.brief.rows()})
            self._told.notify_all()

    def wait(self, condition):
        with self._told:
            assert self._told.wait_for(condition, PATIENCE_SECONDS), (self.seen[-1:], self.lab.status.read())

    def wait_for_skills(self, **skills):
        self.wait(lambda: self.seen and self.seen[-1] == skills)

    def wait_until(self, watching):
        self.wait(lambda: self.lab.live.watching == watching)


@pytest.fixture(autouse=True)
def steady_sweeps(monkeypatch):
    """Sweeps pace themselves by their cost, and one garbage collection in this process could put the next far off."""
    monkeypatch.setattr(changes, "_PAUSE_WITH_EVENTS", 0)
    monkeypatch.setattr(changes, "_PAUSE_WITHOUT", 0)


@pytest.fixture
def live(lab, home):
    write_skill(home, "a", 0.5)
    follower = Follower(lab)
    follower.wait_until("live")
    return follower


def test_a_skill_is_created_edited_renamed_over_and_removed(live, home):
    path = write_skill(home, "b", 0.1)
    live.wait_for_skills(a=0.5, b=0.1)
    write_skill(home, "b", 0.2)
    live.wait_for_skills(a=0.5, b=0.2)
    path.with_name("new").write_text(skill_text("b", 0.3))
    path.with_name("new").replace(path)
    live.wait_for_skills(a=0.5, b=0.3)
    path.parent.rename(path.parent.with_name("c"))
    live.wait_for_skills(a=0.5, c=0.3)
    (home / "quant-skills/c/SKILL.md").unlink()
    live.wait_for_skills(a=0.5)


def test_hypotheses_and_commits_of_other_processes_are_told(live, lab, home):
    path = write_hypothesis(home, "h-001", "p")
    live.wait(lambda: Topic.HYPOTHESES in live.topics and lab.hypotheses.all())
    path.unlink()
    live.wait(lambda: not lab.hypotheses.all())
    live.topics.clear()
    subprocess.run([PROGRAM, "memory", "set", "From elsewhere."], check=True, capture_output=True)
    live.wait(lambda: Topic.DATABASE in live.topics)


def test_a_half_written_file_shows_no_error_until_it_stays_so(live, lab, home, monkeypatch):
    monkeypatch.setattr("forven_tui.skills.sweep._WRITING_SECONDS", 1000)
    path, text = home / "quant-skills/a/SKILL.md", skill_text("a", 0.6)
    path.write_text(text[:40])
    write_skill(home, "later", 0.1)
    live.wait_for_skills(a=0.5, later=0.1)
    path.write_text(text)
    live.wait_for_skills(a=0.6, later=0.1)
    assert {each["a"] for each in live.seen if each} == {0.5, 0.6}
    monkeypatch.setattr("forven_tui.skills.sweep._WRITING_SECONDS", 0.1)
    path.write_text(text[:40])
    live.wait(lambda: "cut off" in str(live.seen[-1]["a"]))


def test_a_deleted_skills_folder_is_said_and_recovers(live, lab, home):
    shutil.rmtree(home / "quant-skills")
    live.wait(lambda: "is missing" in "".join(lab.live.notices))
    live.wait_for_skills()
    write_skill(home, "back", 0.4)
    live.wait_for_skills(back=0.4)
    live.wait(lambda: lab.live.watching == "live" and not lab.live.notices)


def test_without_inotify_watches_it_polls_and_recovers(lab, home, monkeypatch):
    def exhausted(*_, **__):
        raise OSError('OS file watch limit reached. about ["quant-skills"]')
        yield

    monkeypatch.setattr(watcher, "_RETRY_SECONDS", 0.1)
    with monkeypatch.context() as limit:
        limit.setattr("watchfiles.watch", exhausted)
        live = Follower(lab)
        live.wait_until("polling")
        assert "inotify limit" in lab.live.notices[0]
        write_skill(home, "a", 0.5)
        live.wait_for_skills(a=0.5)
    live.wait(lambda: lab.live.watching == "live" and not lab.live.notices)


def test_on_a_filesystem_without_events_it_polls_and_recovers(lab, home, monkeypatch):
    real, silent = watchfiles.watch, threading.Event()
    monkeypatch.setattr(
        watchfiles, "watch", lambda *given, **named: (each for each in real(*given, **named) if not silent.is_set())
    )
    live = Follower(lab)
    live.wait_until("live")
    silent.set()
    # The first may be found by the sweep that follows the start of a watch, which expects no event.
    for confidence in (0.1, 0.2):
        write_skill(home, "a", confidence)
        live.wait_for_skills(a=confidence)
    live.wait_until("polling")
    assert "No file events" in lab.live.notices[0]
    silent.clear()
    write_skill(home, "a", 0.9)
    live.wait(lambda: lab.live.watching == "live" and not lab.live.notices)


@pytest.fixture
def unindexed(lab, home, monkeypatch):
    monkeypatch.setattr("forven_tui.lab.live._WORTH_A_PROCESS", 2)
    for name in "ab":
        write_skill(home, name, 0.5)
    return lab


def test_a_large_lab_is_first_indexed_in_another_process(unindexed):
    unindexed.live.prepare()
    until(lambda: unindexed.live.progress is None, "the index")
    assert unindexed.skills.count() == 2


def test_its_progress_shows_at_once_and_a_sweep_finishes_what_it_leaves(unindexed):
    with unindexed.store.write():  # Without the lock, the child cannot index anything.
        unindexed.live.prepare()
        assert unindexed.status.read().progress == Progress("Reading skills", 0, 2)
        unindexed.on_close[-1]()
    live = Follower(unindexed)
    live.wait_for_skills(a=0.5, b=0.5)
    live.wait(lambda: unindexed.live.progress is None)
