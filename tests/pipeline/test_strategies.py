"""Registering, editing, attaching and moving by hand."""

import pytest

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.strategies.records import Role
from tests.pipeline.bench import SKILL


def test_a_strategy_is_found_by_id_or_name_and_a_name_is_used_once(bench):
    strategies = bench.lab.strategies
    added = strategies.add(
        " Größe  SmaCross ", Actor.AGENT, module=bench.module, cited_skills=["Indicator RSI 1h", SKILL]
    )
    assert (added.name, added.family, added.cited_skills) == ("Größe SmaCross", "sma", (SKILL,))
    assert added.module == "strategy.py"
    assert strategies.get("s00001") == strategies.get("GRÖSSE smacross") == added
    with pytest.raises(ConflictError, match="already named"):
        strategies.add("größe smacross", Actor.USER)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": " "},
        {"name": "x" * 5000},
        {"name": "S00007"},
        {"cited_skills": ["???"]},
        {"cited_skills": [f"skill-{n}" for n in range(101)]},
        {"module": "a\0.py"},
        {"module": "caf\udce9.py"},
    ],
)
def test_a_bad_registration_is_refused_whole(bench, fields):
    with pytest.raises(InvalidInputError):
        bench.lab.strategies.add(**{"name": "RsiDip", "actor": Actor.USER} | fields)
    assert bench.lab.strategies.counts() == {}


def test_likely_slips_are_warned_of(bench):
    strategy = bench.strategy(bench.register(module="absent.py", cited_skills=[SKILL, "indicator-rsi-1hr"]))
    bench.lab.skills.refresh()
    unknown, absent = bench.lab.strategies.warnings(strategy)
    assert ("indicator-rsi-1hr" in unknown, "there is no file" in absent) == (True, True)


def test_an_agent_may_set_only_the_module_and_only_before_paper(bench):
    strategies = bench.lab.strategies
    early, trading = bench.register(module=None), bench.on_paper()
    assert strategies.edit(early, Actor.AGENT, module="new.py").module == "new.py"
    for strategy, change in ((early, {"cite": ["x"]}), (early, {"family": "x"}), (trading, {"module": "new.py"})):
        with pytest.raises(ForbiddenError):
            strategies.edit(strategy, Actor.AGENT, **change)
    edited = strategies.edit(trading, Actor.USER, family="Mean Reversion", cite=["x", SKILL])
    assert (edited.family, edited.cited_skills) == ("mean-reversion", (SKILL, "x"))


def test_a_run_has_one_main_role_and_may_also_be_a_neighbour(bench):
    strategies, strategy = bench.lab.strategies, bench.register()
    runs = bench.attach(strategy)
    assert strategies.attach(strategy, runs, Role.BACKTEST, Actor.AGENT).added == 0
    strategies.attach(strategy, runs, Role.PERTURBATION, Actor.AGENT)
    with pytest.raises(ConflictError, match="another role"):
        strategies.attach(strategy, runs, Role.IN_SAMPLE, Actor.AGENT)
    assert strategies.attach(strategy, runs, Role.OUT_OF_SAMPLE, Actor.USER).warnings
    assert {run.role for run in strategies.detail(strategy).runs} == {"out-of-sample", "perturbation"}
    with pytest.raises(NotFoundError, match="no run 99"):
        strategies.attach(strategy, [99], Role.BACKTEST, Actor.USER)
    with pytest.raises(ForbiddenError):
        strategies.detach(strategy, runs, Actor.AGENT)
    strategies.detach(strategy, runs, Actor.USER)
    assert (strategies.detail(strategy).runs, bench.strategy(strategy).sharpe) == ((), None)


def test_attaching_the_runs_of_several_strategies_says_so(bench):
    strategies, strategy = bench.lab.strategies, bench.register()
    rows = [{"strategy": name, "trades": 20, "sharpe": n} for n, name in enumerate(("RsiFast", "rsifast", "RsiSlow"))]
    runs = bench.lab.ingest.value(rows, "a test", Actor.USER).run_ids
    assert not strategies.attach(strategy, runs[:2], Role.BACKTEST, Actor.USER).warnings
    (warning,) = strategies.attach(strategy, runs, Role.BACKTEST, Actor.USER).warnings
    assert "2 strategies (RsiFast and RsiSlow)" in warning


def test_the_list_shows_new_evidence_before_any_cycle(bench):
    strategy = bench.register()
    bench.attach(strategy, sharpe=0.8)
    shown = bench.strategy(strategy)
    assert (shown.stage, shown.sharpe, shown.blocking_gate) == (Stage.QUICK_SCREEN, 0.8, None)


@pytest.mark.parametrize(
    ("text", "places"),
    [("", [1, 2, 0]), ("stage:pa", [1]), ("is:active", [1, 2]), ("gate:perturbation", [0]), ("skill:other", [2])],
)
def test_the_list_puts_money_first_and_filters(bench, text, places):
    ids = [bench.died_in_gauntlet(), bench.on_paper(), bench.register(cited_skills=["other"])]
    assert [each.id for each in bench.lab.strategies.listing.rows(Query(text))] == [ids[place] for place in places]


@pytest.mark.parametrize(
    ("stage", "options", "error"),
    [
        (Stage.PAPER, {"actor": Actor.AGENT}, ForbiddenError),
        (Stage.PAPER, {"actor": Actor.BRAIN}, ForbiddenError),
        (Stage.LIVE, {"ceiling_usd": 100}, InvalidInputError),
        (Stage.LIVE, {"confirm": "GO LIVE", "ceiling_usd": float("nan")}, InvalidInputError),
        (Stage.REJECTED, {"untestable": "no_data"}, InvalidInputError),
        (Stage.RESEARCH_ONLY, {}, InvalidInputError),
        (Stage.QUICK_SCREEN, {}, ConflictError),
        (Stage.PAPER, {"revision": 0}, ConflictError),
    ],
)
def test_a_refused_move_changes_nothing(bench, stage, options, error):
    strategy = bench.register()
    before = bench.contents()
    with pytest.raises(error):
        bench.lab.strategies.move(strategy, stage, **{"actor": Actor.USER} | options)
    assert bench.contents() == before


def test_the_kill_switch_refuses_a_forced_promotion_but_not_a_retreat(bench):
    strategy = bench.on_paper()
    bench.trip_kill_switch()
    with pytest.raises(ConflictError, match="kill switch"):
        bench.lab.strategies.move(strategy, Stage.LIVE, Actor.USER, confirm="GO LIVE", ceiling_usd=1)
    moved = bench.lab.strategies.move(strategy, Stage.ARCHIVED, Actor.USER, untestable="no_data", reason="feed is gone")
    assert (moved.untestable, moved.status_reason) == (True, "untestable:no_data: feed is gone")
    last = bench.lab.strategies.detail(strategy).timeline[-1]
    assert (last.from_stage, last.actor, last.forced) == (Stage.PAPER, "user", True)


def test_a_live_strategy_can_be_given_a_new_ceiling(bench):
    strategy = bench.live()
    moved = bench.lab.strategies.move(strategy, Stage.LIVE, Actor.USER, confirm="GO LIVE", ceiling_usd=250)
    assert (moved.ceiling_usd, len(bench.outcomes())) == (250, 1)
    assert not bench.lab.strategies.detail(strategy).timeline[-1].moved
