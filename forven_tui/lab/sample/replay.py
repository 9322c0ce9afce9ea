"""What the operator and the agents of the demo can do, on a clock that the story sets."""

import csv
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from forven_tui.approvals.rules import GO_LIVE_PHRASE, Decision, Verdict
from forven_tui.core.permissions import Actor
from forven_tui.core.places import bundled
from forven_tui.core.times import SECONDS_PER_DAY, iso
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.lab.lab import Lab
from forven_tui.lab.opening import open_lab
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import POST_MORTEM, AgentRole, TaskReport
from forven_tui.trades.rules import TradeKind, TradeLabels

_ACCOUNT_USD = 10_000
_POST_MORTEM_COST_USD = 0.04


class Replay:
    def __init__(self, lab: Lab) -> None:
        self._data = bundled("sample_data")
        self._end = self._now = lab.clock()
        self.lab = open_lab(lab.home, clock=lambda: self._now, environ=lab.environ)
        self.lab.store.own.synchronous = "OFF"  # A sample can be made again.

    @contextmanager
    def days_ago(self, days: float) -> Iterator[None]:
        """What happened then, in one transaction."""
        self._now = self._end - timedelta(seconds=round(days * SECONDS_PER_DAY))
        with self.lab.store.write() as transaction:
            yield
            # They would assess each strategy again after each of its runs, and a cycle has just done that.
            transaction.callbacks.clear()

    def copy(self, pattern: str, folder: str) -> None:
        """Files of the sample data, into a folder of the home."""
        with self.lab.store.write() as transaction:
            for source in self._data.glob(pattern):
                transaction.files.write(self.lab.home / folder / source.name, source.read_bytes())

    def sweep(self, name: str) -> None:
        self.lab.ingest.paths([self._data / "sweeps" / f"{name}.csv"], Actor.USER)
        self.lab.learning.learn()

    def backtest(self, name: str) -> None:
        """Of a strategy that nobody registers."""
        source = f"evidence/{name}.jsonl"
        self.lab.ingest.content((self._data / source).read_bytes(), f"sample_data/{source}", Actor.USER)

    def promote(self, *patterns: str) -> None:
        """The operator does not wait for enough strength."""
        for hypothesis in self._hypotheses(patterns):
            self.lab.hypotheses.promote(hypothesis, Actor.UI)

    def dismiss(self, *patterns: str) -> None:
        for hypothesis in self._hypotheses(patterns):
            self.lab.hypotheses.dismiss(hypothesis, Actor.UI)

    def consolidate(self) -> None:
        self.lab.consolidation.apply(self.lab.consolidation.preview(), Actor.UI)

    def submit(self, name: str, rule: str, *cites: str, roles: Collection[Role] = tuple(Role)) -> None:
        """An agent registers a strategy with the code of one of the sample's rules, and sends its runs in `roles`."""
        source = f"evidence/{name}.jsonl"
        runs = [json.loads(line) for line in (self._data / source).read_text().splitlines()]
        market = {"symbol": runs[0]["asset"], "timeframe": runs[0]["timeframe"]}
        strategy = self.lab.strategies.add(
            name, Actor.AGENT, module=f"strategies/{rule}.py", cited_skills=cites, **market
        )
        if not (runs := [run for run in runs if run["role"] in roles]):
            return
        (report,) = self.lab.ingest.value(runs, f"sample_data/{source}", Actor.AGENT).files
        for role in roles:
            if ids := [each for each, run in zip(report.run_ids, runs, strict=True) if each and run["role"] == role]:
                self.lab.strategies.attach(strategy.id, ids, role, Actor.AGENT)

    def trade(self, name: str, kind: TradeKind, numbers: range, *, over_days: float) -> None:
        """Some of its recorded trades, squeezed into the days up to now with their spacing kept."""
        with (self._data / "trades" / f"{name}.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))[numbers.start : numbers.stop]
        closed = [datetime.fromisoformat(row["closed_at"]) for row in rows]
        squeeze = timedelta(days=over_days) / (closed[-1] - closed[0])
        for row, moment in zip(rows, closed, strict=True):
            row["closed_at"] = iso(self._now - (closed[-1] - moment) * squeeze)
        labels = TradeLabels(strategy=name, kind=kind, allow_unknown=True)
        self.lab.trades.import_value(rows, f"sample_data/trades/{name}.csv", labels, actor=Actor.BOT)

    def report_live_equity(self) -> None:
        profit = sum(totals.pnl for totals in self.lab.trades.totals(TradeKind.LIVE).values())
        self.lab.risk.report_equity(round(_ACCOUNT_USD + profit, 2), Actor.BOT)

    def cycle(self) -> None:
        self.lab.learning.learn()
        self.lab.brain.run()

    def approve(self, *names: str, ceiling_usd: float | None = None) -> None:
        """With a ceiling, the operator also types the phrase that goes live."""
        for name in names:
            self.decide(name, Decision(Verdict.APPROVE, "", GO_LIVE_PHRASE if ceiling_usd else None, ceiling_usd))

    def decide(self, subject: str, decision: Decision) -> None:
        """On the open approval about a strategy, a skill or a task."""
        strategy = self.lab.strategies.find(subject)
        target = strategy.id if strategy else subject
        (approval,) = (each for each in self.lab.approvals.pending.rows() if each.target_id == target)
        self.lab.approvals.decide(approval.id, decision, Actor.UI)

    def write_post_mortems(self) -> None:
        while task := self.lab.tasks.claim(AgentRole.RESEARCHER, types=[POST_MORTEM]):
            report = TaskReport(output=task.description, cost_usd=_POST_MORTEM_COST_USD, claim=task.claim)
            self.lab.tasks.finish(task.id, report, Actor.AGENT)

    def _hypotheses(self, patterns: Collection[str]) -> list[Hypothesis]:
        return [each for each in self.lab.hypotheses.all() if each.pattern in patterns]
