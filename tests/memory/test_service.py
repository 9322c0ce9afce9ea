import subprocess
import sys

import pytest

from forven_tui.core.errors import NotFoundError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab
from forven_tui.memory.rules import BrainMemoryTooLargeError, MemoryClashError, MemoryNote, Mutation

ADDER = """
import sys
from pathlib import Path
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import open_lab

with open_lab(Path(sys.argv[1])) as lab:
    for number in range(int(sys.argv[3])):
        lab.memory.add(f"{sys.argv[2]}{number}", Actor.AGENT)
"""


def add_from_processes(home, names, each):
    writers = [subprocess.Popen([sys.executable, "-c", ADDER, home, name, str(each)]) for name in names]
    assert [writer.wait() for writer in writers] == [0] * len(names)
    return [f"{name}{number}" for name in names for number in range(each)]


def test_a_new_lab_has_an_empty_note(lab):
    assert lab.memory.note() == MemoryNote()
    assert lab.memory.history() == []


def test_every_change_is_logged_with_both_whole_texts(lab, clock):
    long = "x" * 500
    lab.memory.set(long, Actor.USER)
    lab.memory.add("line", Actor.BRAIN)
    note = lab.memory.remove("ne", Actor.UI)
    assert note == MemoryNote(body=f"{long}\nli", revision=3, updated_at=clock.now, updated_by="ui")
    assert [(each.mutation_type, each.mutated_by, each.before, each.after) for each in lab.memory.history()] == [
        ("remove", "ui", f"{long}\nline", f"{long}\nli"),
        ("add", "brain", long, f"{long}\nline"),
        ("replace", "user", "", long),
    ]
    assert all(change.is_whole for change in lab.memory.history())


def test_over_the_cap_nothing_is_cut_saved_or_logged(lab):
    full = lab.memory.set("é" * 2000, Actor.USER)
    with pytest.raises(BrainMemoryTooLargeError):
        lab.memory.set("é" * 2001, Actor.USER)
    with pytest.raises(BrainMemoryTooLargeError):
        lab.memory.add("x", Actor.USER)
    assert lab.memory.note() == full


def test_the_cap_is_a_setting(lab, home):
    (home / "forven-tui.toml").write_text("[memory]\ncap = 5\n")
    with open_lab(home) as small, pytest.raises(BrainMemoryTooLargeError, match="cap of 5"):
        small.memory.set("sixsix", Actor.USER)


def test_saving_the_same_text_is_no_change(lab):
    assert lab.memory.set("a", Actor.USER) == lab.memory.set("a", Actor.UI, revision=0)


def test_a_clash_carries_the_other_text(lab):
    seen = lab.memory.set("a", Actor.USER)
    theirs = lab.memory.add("b", Actor.BRAIN)
    with pytest.raises(MemoryClashError, match="changed by brain") as raised:
        lab.memory.set("mine", Actor.UI, seen.revision)
    with pytest.raises(MemoryClashError):
        lab.actions.save_memory("mine", seen, Actor.UI, Mutation.REPLACE)
    assert raised.value.current == lab.memory.note() == theirs


def test_any_version_can_be_restored(lab):
    first, second = "a" * 900, "a" * 800
    lab.memory.set(first, Actor.USER)
    lab.memory.set(second, Actor.USER)
    assert lab.memory.restore(1, Actor.USER).body == first
    assert lab.memory.restore(3, Actor.USER, before=True).body == second
    with pytest.raises(NotFoundError):
        lab.memory.restore(99, Actor.USER)


def test_four_processes_adding_at_once_lose_nothing(lab, home):
    lines = add_from_processes(home, "abcd", 50)
    assert sorted(lab.memory.note().body.split("\n")) == sorted(lines)
    history = lab.memory.history()
    assert len(history) == 200
    assert [change.before for change in history[:-1]] == [change.after for change in history[1:]]
