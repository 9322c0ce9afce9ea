import sqlite3
from contextlib import closing
from math import exp

import pytest
from msgspec.structs import replace

from forven_tui.core.errors import StoreError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.effectiveness import recount
from forven_tui.lab.lab import Lab
from tests.builders import write_skill
from tests.terminal import until
from tests.trades.files import trade


def briefs(lab):
    return sorted(f"{each.skill} {each.brief}" for each in lab.effectiveness.records())


def writes(lab):
    return lab.store.own.connection().total_changes


def tick_until(lab, done):
    until(lambda: lab.effectiveness.tick() or done(), "the recount")


def with_rules(lab, **changes):
    settings = replace(lab.settings, effectiveness=replace(lab.settings.effectiveness, **changes))
    return Lab(lab.store, settings, lab.environ)


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(recount, "MANY_TRADES", 1)


def test_records_are_kept_per_skill_and_domain(lab, home):
    write_skill(home, "one", type="combo")
    write_skill(home, "two", type="params", archived=True)
    trade(lab, "a", "WWWWW", "one|two|no-such-skill")
    trade(lab, "b", "LLLLLW", "one", kind="live")
    trade(lab, "c", "WL", "one", domain="perps")
    lab.skills.refresh()
    lab.effectiveness.refresh()
    assert [each.brief for each in lab.effectiveness.for_skill("one")] == [
        "live 1/6 failing",
        "paper 5/5 proven",
        "perps 1/2 too few",
    ]
    types = {each.skill: each.skill_type for each in lab.effectiveness.records()}
    assert types == {"one": "combo", "two": "params", "no-such-skill": None}
    assert [(each.skill, each.domain) for each in lab.effectiveness.underperformers()] == [("one", "live")]
    standing = lab.skills.row("one").standing
    assert (standing.successes, standing.applied, standing.proven, standing.failing) == (7, 13, True, True)


def test_trades_are_replayed_in_closing_order_whatever_order_they_arrive_in(lab):
    trade(lab, "recent", "LLL", "one")
    rows = [{"strategy": "early", "closed_at": f"2026-01-0{day}", "pnl": 1, "skills": "one"} for day in range(5, 0, -1)]
    lab.trades.import_value(rows, "test", actor=Actor.USER)
    lab.effectiveness.refresh()
    [record] = lab.effectiveness.for_skill("one")
    assert (record.status, f"{record.proven_at:%F}", record.consecutive_failures) == ("demoted", "2026-01-05", 3)


def test_a_new_trade_a_correction_a_citation_and_a_removal_each_reach_the_records(lab):
    for change, expected in (
        (lambda: trade(lab, "a", "W", "one", id=1), ["one paper 1/1 too few"]),
        (lambda: trade(lab, "a", "L", "one", id=1), ["one paper 0/1 too few"]),
        (lambda: trade(lab, "a", "L", "two", id=1), ["one paper 0/1 too few", "two paper 0/1 too few"]),
        (lambda: lab.trades.remove(Query(), actor=Actor.USER), []),
    ):
        change()
        lab.effectiveness.tick()
        assert briefs(lab) == expected


def test_nothing_is_written_while_nothing_changes_and_records_age_all_the_same(lab, clock):
    before = writes(lab)
    lab.effectiveness.refresh()
    assert writes(lab) == before
    trade(lab, "a", "W", "one")
    lab.effectiveness.tick()
    before = writes(lab)
    clock.advance(days=29)
    lab.effectiveness.tick()
    lab.effectiveness.refresh()
    assert writes(lab) == before
    assert lab.effectiveness.for_skill("one")[0].effective_samples == pytest.approx(exp(-1))


def test_new_rules_are_applied_but_two_dashboards_do_not_fight_over_them(lab):
    trade(lab, "a", "WWWWW", "one")
    lab.effectiveness.tick()
    strict = with_rules(lab, min_applications=10)
    strict.effectiveness.tick()
    assert briefs(lab) == ["one paper 5/5 too few"]
    before = writes(lab)
    lab.effectiveness.tick()
    strict.effectiveness.tick()
    assert writes(lab) == before


def test_a_long_recount_is_left_to_a_child_process(lab, large):
    trade(lab, "a", "WWWWW", "one")
    before = writes(lab)
    with with_rules(lab, min_applications=10) as strict:
        strict.effectiveness.tick()
        strict.effectiveness.refresh()
        tick_until(strict, lambda: briefs(lab))
        assert (briefs(lab), writes(lab)) == (["one paper 5/5 too few"], before)


def test_a_command_does_a_long_recount_itself(lab, large):
    trade(lab, "a", "WWWWW", "one")
    lab.effectiveness.refresh()
    assert briefs(lab) == ["one paper 5/5 proven"]


def test_a_failed_recount_is_reported_until_it_is_tried_again(lab, large):
    trade(lab, "a", "W", "one")
    with closing(sqlite3.connect(lab.store.own.path)) as database:
        database.execute("DROP TABLE skill_records")
    for _ in range(2):
        with pytest.raises(StoreError, match=r"Skill records are out of date: .*skill_records"):
            tick_until(lab, lambda: False)
