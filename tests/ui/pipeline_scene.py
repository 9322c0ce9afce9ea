"""A standalone lab in which the real brain has left strategies at every stage, and a request of each type."""

import pytest

from forven_tui.core.permissions import Actor
from tests.pipeline.bench import SKILL, Bench

LIVE, FOR_LIVE, LOSING, FOR_PAPER, HELD, DEAD, NEW = (f"S{number:05}" for number in range(1, 8))


@pytest.fixture
def scene(home, clock):
    bench = build_scene(home, clock)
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
