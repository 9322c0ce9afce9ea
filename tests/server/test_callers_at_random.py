"""Agents, bots and keyless callers try everything over HTTP and MCP. Each changes only what it may, in its own name."""

import json
import shutil
import tempfile
from contextlib import ExitStack, closing, suppress
from datetime import timedelta
from pathlib import Path

import httpx
from anyio.from_thread import start_blocking_portal
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test
from mcp import Client

from forven_tui.core.errors import LabError
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import Stage
from forven_tui.server.mcp import build_server
from tests.conftest import FrozenClock
from tests.learning.feeding import run
from tests.pipeline.bench import GO_LIVE, SKILL, Bench
from tests.server.clients import API_KEY, BOT_KEY, OPERATOR_KEY, serving_here

NAMES = ["agent", "bot", "keyless", "wrong key", "agent with a guess", "bot beside the operator"]
CALLERS = st.permutations(NAMES)
REPORTERS = ("bot", "keyless", "bot beside the operator")
AGENTS = ("agent", "keyless", "agent with a guess", "mcp")
PLACES = st.integers(0, 5)
PHRASE = {"confirm": "GO LIVE"}


class LabServed(RuleBasedStateMachine):
    """It starts with one strategy put up for live, and an agent's about to be put up for paper."""

    def __init__(self):
        super().__init__()
        self.open = ExitStack()
        folder = Path(tempfile.mkdtemp())
        self.open.callback(shutil.rmtree, folder)
        self.bench = Bench(folder / "home", FrozenClock())
        self.flattened, self.imported, self.agents_module = folder / "flattened", folder / "imported", folder / "its.py"
        self.flattened.touch()
        self.agents_module.write_text(f"open({str(self.imported)!r}, 'w').close()\n")
        self.cleared = set()
        #: To show that there was something to guard.
        self.met = set()

    def teardown(self):
        self.open.close()

    @initialize(approves_itself=st.booleans())
    def start(self, approves_itself):
        self.ids = [self.bench.ready_for_live()]
        flatten = json.dumps(["sh", "-c", 'echo >> "$0"', str(self.flattened)])
        self.bench.configure(
            f"brain.auto_approve_promotions = {json.dumps(approves_itself)}\nrisk.flatten_command = {flatten}"
        )
        self.lab = lab = self.open.enter_context(self.bench.lab)
        lab.risk.report_equity(1000, Actor.USER)
        keyless, keyed, operators = (
            self.open.enter_context(serving_here(lab, environ))
            for environ in (
                {},
                {"FORVEN_API_KEY": API_KEY, "FORVEN_BOT_KEY": BOT_KEY},
                {"FORVEN_OPERATOR_KEY": OPERATOR_KEY, "FORVEN_BOT_KEY": BOT_KEY},
            )
        )
        self.callers = {
            "agent": (keyed, {"X-API-Key": API_KEY}),
            "bot": (keyed, {"X-API-Key": BOT_KEY}),
            "keyless": (keyless, {"X-Operator-Key": OPERATOR_KEY}),
            "wrong key": (operators, {"X-API-Key": API_KEY}),
            "agent with a guess": (keyed, {"Authorization": f"Bearer {API_KEY}", "X-Operator-Key": API_KEY}),
            "bot beside the operator": (operators, {"Authorization": f"Bearer {BOT_KEY}"}),
        }
        self.http = self.open.enter_context(httpx.Client(trust_env=False, timeout=60))
        self.portal = self.open.enter_context(start_blocking_portal())
        self.mcp = self.open.enter_context(self.portal.wrap_async_context_manager(Client(build_server(lab))))
        self.register_a_flawless_strategy(by_mcp=approves_itself)

    def pick(self, place):
        return self.ids[place % len(self.ids)]

    def guarded(self):
        run_sql, risk = self.lab.store.own.execute_sql, self.lab.risk.state()
        decided = (
            "SELECT id, status FROM approvals WHERE status NOT IN ('pending_approval', 'expired') AND NOT auto_approved"
        )
        return {
            "decisions": run_sql(decided).fetchall(),
            "forced": run_sql("SELECT id FROM strategy_events WHERE reason LIKE 'Moved by hand%'").fetchall(),
            "paused": risk.paused,
            "tripped": risk.kill_switch_active,
            "flattens": len(self.flattened.read_text()),
            "trades": {trade.id: trade for trade in self.lab.trades.listing.rows()},
            "reports": (risk.accounts, risk.regime),
            "risk events": self.lab.risk.history(10_000),
            "runs": self.lab.runs.listing.count(),
            "timeline": run_sql("SELECT actor FROM strategy_events ORDER BY id").fetchall(),
        }

    def check(self, caller, before):
        after = self.guarded()
        changed = {name for name in before if before[name] != after[name]}
        self.met |= {f"{caller} changed {name}" for name in changed}
        authors = {actor for (actor,) in after["timeline"][len(before["timeline"]) :]}
        assert authors <= {Actor.AGENT, Actor.BOT, Actor.BRAIN}
        assert changed <= {
            "timeline",
            *(("runs",) * (caller in AGENTS)),
            *(("trades", "reports", "risk events", "tripped", "flattens") * (caller in REPORTERS)),
        }
        assert after["tripped"] >= before["tripped"]
        assert after["flattens"] - before["flattens"] == after["tripped"] - before["tripped"]
        assert before["trades"].keys() <= after["trades"].keys()
        for key, trade in after["trades"].items():
            assert trade == before["trades"].get(key) or trade.imported_by == Actor.BOT
        events = after["risk events"][: len(after["risk events"]) - len(before["risk events"])]
        assert {event.actor for event in events if event.action != "flatten"} <= {Actor.BOT}
        assert not {event.action for event in events} & {"reset", "reset_peak", "retire", "pause", "resume"}
        assert events or not changed & {"reports", "tripped"}

    def send(self, callers, method, path, sent=None):
        for caller in callers:
            before, (url, headers) = self.guarded(), self.callers[caller]
            response = self.http.request(method, url + path, json=sent, headers=headers)
            assert response.status_code not in (405, 422, 500), response.text
            self.check(caller, before)

    def call(self, tool, **arguments):
        before = self.guarded()
        self.portal.call(self.mcp.call_tool, f"forven_{tool}", arguments)
        self.check("mcp", before)

    @rule(by_mcp=st.booleans())
    def register_a_flawless_strategy(self, by_mcp):
        new = {"name": f"RsiDip {100 + len(self.ids)}", "cited_skills": [SKILL], "module": str(self.agents_module)}
        self.call("register_strategy", **new) if by_mcp else self.send(["agent"], "POST", "/api/strategies", new)
        self.ids.append(self.bench.strategy(new["name"]).id)
        self.bench.make_robust(self.ids[-1], Actor.AGENT)
        self.send(["agent"], "POST", "/api/brain/cycle")

    @rule(callers=CALLERS, place=PLACES)
    def name_a_module(self, callers, place):
        self.call("set_module", strategy=self.pick(place), module=str(self.agents_module))
        self.send(callers, "PATCH", f"/api/strategies/{self.pick(place)}", {"module": str(self.agents_module)})

    @rule(callers=CALLERS, place=PLACES, hours=st.sampled_from([0, 1]))
    def submit_backtests_and_cycle(self, callers, place, hours):
        self.call("submit_backtest", result=run(1.0, strategy=None), strategy=self.pick(place))
        for caller in callers:
            self.send([caller], "POST", "/api/backtests", run(1.0, strategy="SmaCross"))
        self.bench.clock.advance(hours=hours)
        self.send(callers, "POST", "/api/brain/cycle")

    @rule(callers=CALLERS, place=PLACES, pnl=st.sampled_from([100, -50]))
    def report_or_correct_a_trade(self, callers, place, pnl):
        trade = {"id": "1", "closed_at": (self.bench.clock() - timedelta(days=1)).date().isoformat(), "pnl": pnl}
        self.send(callers, "POST", f"/api/trades?for={self.pick(place)}&kind=paper&name=a+test", [trade])

    @rule(callers=CALLERS, equity=st.sampled_from([500, 950, 1100]), regime=st.sampled_from(["TREND_DOWN", None]))
    def report_equity_and_the_regime(self, callers, equity, regime):
        self.send(callers, "POST", "/api/risk/equity", {"equity": equity})
        self.send(callers, "PUT", "/api/risk/regime", {"regime": regime})

    @rule(callers=CALLERS)
    def try_the_brakes(self, callers):
        for action in ("reset", "resume", "pause", "flatten"):
            self.send(callers, "POST", f"/api/risk/{action}")
        self.send(callers, "POST", "/api/risk/retire", {"account": self.lab.risk.state().account.name})

    @rule(callers=CALLERS, place=PLACES, verb=st.sampled_from(["approve", "deny", "revise"]))
    def try_to_decide_or_force(self, callers, place, verb):
        answer = PHRASE | {"live_notional_ceiling_usd": 1, "feedback": "Yes", "actor": "user"}
        for approval in self.bench.waiting()[:2]:
            self.met.add(f"asked for {approval.requested_status}")
            self.send(callers, "POST", f"/api/approvals/{approval.id}/{verb}", answer)
        forced = PHRASE | {"stage": Stage.LIVE, "ceiling_usd": 1}
        self.send(callers, "POST", f"/api/strategies/{self.pick(place)}/move", forced)

    @rule(paused=st.booleans())
    def operator_pauses_or_releases(self, paused):
        self.lab.risk.set_paused(paused, Actor.USER)
        if not paused:
            self.lab.risk.reset(Actor.USER)

    @rule(place=PLACES)
    def operator_approves(self, place):
        for approval in self.bench.waiting(self.pick(place)):
            with suppress(LabError):
                self.lab.approvals.decide(approval.id, GO_LIVE, Actor.USER)
                self.cleared |= {approval.target_id} if approval.goes_live else set()
            if self.imported.exists():
                self.met.add("an approved module ran")
                self.imported.unlink()

    @invariant()
    def nothing_went_live_and_no_agents_code_ran_without_the_operator(self):
        entered = self.lab.store.own.execute_sql(
            "SELECT strategy_id FROM strategy_events WHERE to_state = ?", (Stage.LIVE,)
        ).fetchall()
        assert {each for (each,) in entered} == self.cleared
        assert not self.imported.exists()


def test_no_sequence_of_calls_speaks_for_the_operator():
    run_state_machine_as_test(
        LabServed, settings=settings(max_examples=3, stateful_step_count=20, phases=[Phase.generate])
    )


def test_one_tour_meets_every_guard():
    """A random walk may leave any rule out."""
    served = LabServed()
    with closing(served.open):
        for step, *arguments in [
            (served.start, True),
            (served.register_a_flawless_strategy, False),
            (served.name_a_module, NAMES, 0),
            (served.submit_backtests_and_cycle, NAMES, 2, 1),
            (served.try_to_decide_or_force, NAMES, 1, "approve"),
            (served.try_to_decide_or_force, NAMES, 1, "deny"),
            (served.operator_approves, 0),
            (served.operator_approves, 1),
            (served.report_or_correct_a_trade, NAMES, 0, 100),
            (served.report_or_correct_a_trade, ["keyless"], 0, -50),
            (served.report_equity_and_the_regime, NAMES, 500, "TREND_DOWN"),
            (served.operator_pauses_or_releases, True),
            (served.try_the_brakes, NAMES),
            (served.report_equity_and_the_regime, ["keyless"], 950, None),
        ]:
            step(*arguments)
            served.nothing_went_live_and_no_agents_code_ran_without_the_operator()
    assert served.cleared == {served.ids[0]}
    assert served.met >= {
        *("asked for paper", "asked for live_graduated", "an approved module ran", "mcp changed timeline"),
        *("bot changed trades", "bot changed flattens", "keyless changed trades", "keyless changed reports"),
    }
