"""A standalone lab in which the real brain has left strategies at every stage, and a request of each type."""

import copy
import shutil

import pytest

from forven_tui.core.permissions import Actor
from tests.conftest import FrozenClock
from tests.pipeline.bench import SKILL, Bench

LIVE, FOR_LIVE, LOSING, FOR_PAPER, HELD, DEAD, NEW = (f"S{number:05}" for number in range(1, 8))


@pytest.fixture(scope="session")
def built_scene():
    return {}


@pytest.fixture
def scene(home, clock, built_scene, tmp_path_factory):
    """The first test builds it, and each gets a copy."""
    if not built_scene:
        bench = build_scene(home, FrozenClock())
        bench.lab.close()
        bench.lab = None
        built_scene.update(bench=bench, files=shutil.move(home, tmp_path_factory.mktemp("scene")))
    shutil.copytree(built_scene["files"], home)
    bench = copy.deepcopy(built_scene["bench"])
    clock.now, bench.clock = bench.clock.now, clock
    bench.lab = bench.another_process()
    bench.lab.skills.refresh()
    yield bench
    bench.lab.close()


def build_scene(home, clock):
    bench = Bench(home, clock)
    bench.trade(bench.live(), (40, -20, 60), "live")
    bench.ready_for_live()
    bench.trade(bench.on_paper(), (200, -900, 100, -1100))
    bench.ready_for_paper()
    bench.in_gauntlet()
    bench.died_in_gauntlet()
    bench.register(cited_skills=["not-a-skill"])
    bench.cycle()
    lab = bench.lab
    lab.tasks.add("code_fix", "Mend the session clock", Actor.AGENT, description="It resets an hour late.")
    lab.approvals.propose_skill_update(
        SKILL, Actor.AGENT, description="What RSI dips teach.", add_what_works=["Exits at 50"], rationale="Seen twice."
    )
    lab.effectiveness.refresh()
    clock.advance(hours=5)
    return bench
