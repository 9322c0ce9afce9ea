"""The quick form of `python -m benchmarks.random_walk`."""

import pytest

from forven_tui.ui.dialogs import Confirm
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
    walk = Walk(dashboard(served), served, seed=3)
    walk.run(200)
    assert len(walk.views) >= 6


def test_the_walk_notices_a_decision_that_nobody_confirmed(dashboard, scene, monkeypatch):
    ui = dashboard(scene.lab, "approvals")

    async def never_asking(dialog):
        return "unasked" if isinstance(dialog, Confirm) else None

    monkeypatch.setattr(ui.app, "push_screen_wait", never_asking)
    with pytest.raises(AssertionError) as caught:
        Walk(ui, scene.lab, seed=1).run(1000)
    assert "without a confirmation" in str(caught.value.__cause__)
