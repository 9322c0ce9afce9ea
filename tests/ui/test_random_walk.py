"""The quick form of `python -m benchmarks.random_walk`."""

import pytest

from forven_tui.domain.actions import Actor
from forven_tui.ui.dialogs import Confirm
from tests.builders import skill_text, write_skill
from tests.ui.random_walk import EDITOR, Walk


@pytest.fixture(autouse=True)
def scratch_surroundings(tmp_path, monkeypatch):
    monkeypatch.setenv("VISUAL", EDITOR)
    monkeypatch.chdir(tmp_path)


def test_a_standalone_lab_survives(dashboard, scene):
    walk = Walk(dashboard(scene.lab), scene.lab, seed=1)
    walk.run(300)
    assert len(walk.views) >= 8
    assert walk.dialogs.total() >= 8


def test_an_attached_lab_survives(dashboard, served):
    walk = Walk(dashboard(served), served, seed=2)
    walk.run(200)
    assert len(walk.views) >= 6


def test_the_walk_notices_a_decision_that_nobody_confirmed(dashboard, scene, monkeypatch):
    ui = dashboard(scene.lab, "approvals")
    monkeypatch.setattr(ui.shell, "ask", lambda dialog, then=None: isinstance(dialog, Confirm) and then("unasked"))
    with pytest.raises(AssertionError) as caught:
        Walk(ui, scene.lab, seed=1).run(1000)
    assert "without a confirmation" in str(caught.value.__cause__)


def test_an_old_copy_merged_during_a_key_is_no_decision(dashboard, scene, monkeypatch):
    lab = scene.lab
    write_skill(lab.home, "kept-open")
    ui = dashboard(lab).changed()
    text, revision = lab.skills.text("kept-open")
    lab.skills.save_text("kept-open", f"{text}- Added meanwhile\n", revision, Actor.USER)
    path = lab.home / "quant-skills/kept-open/SKILL.md"
    path.write_text(skill_text("kept-open", description="Saved from an old copy."))
    walk = Walk(ui, lab, seed=1)
    monkeypatch.setattr(ui, "burst", lambda *_: ui.changed())
    walk.run(1)
    assert "Added meanwhile" in path.read_text()
    assert not walk.decided
