"""What the operator and the agents of the demo can do, on a clock that the story sets."""

import csv
import json
from datetime import datetime, timedelta
from itertools import groupby
from operator import itemgetter

from forven_tui.domain.actions import Actor
from forven_tui.domain.approvals import GO_LIVE_PHRASE, Decision, Verdict
from forven_tui.domain.pipeline.strategies import parse_role
from forven_tui.domain.pipeline.tasks import POST_MORTEM, AgentRole, TaskReport
from forven_tui.domain.times import SECONDS_PER_DAY, iso
from forven_tui.domain.trades import TradeKind, TradeLabels
from forven_tui.lab.ingest import IngestOptions
from forven_tui.lab.lab import Lab
from forven_tui.lab.opening import open_lab
from forven_tui.lab.places import bundled

_ACCOUNT_USD = 10_000
_POST_MORTEM_COST_USD = 0.04


class Replay:
    def __init__(self, lab: Lab) -> None:
        self._data = bundled("sample_data")
        self._end = self._now = lab.clock()
        self.lab = open_lab(lab.home, clock=lambda: self._now, environ=lab.environ)
        # Nothing here is worth waiting for the disk: it can all be made again.
        self.lab.store.own.run("PRAGMA synchronous = OFF")

    def days_ago(self, days: float) -> None:
        self._now = self._end - timedelta(seconds=round(days * SECONDS_PER_DAY))

    def copy(self, source: str, target: str) -> None:
        """From the sample data into the home."""
        with self.lab.store.write() as transaction:
            transaction.files.write(self.lab.home / target, (self._data / source).read_bytes())

    def sweep(self, name: str) -> None:
        self.lab.ingest.paths([self._data / "sweeps" / f"{name}.csv"], Actor.USER)
        self.lab.learning.learn()

    def promote(self, *patterns: str) -> None:
        """The operator does not wait for a third period."""
        for hypothesis in self.lab.hypotheses.all():
            if hypothesis.pattern in patterns:
                self.lab.hypotheses.promote(hypothesis, Actor.UI)

    def consolidate(self) -> None:
        self.lab.consolidation.apply(self.lab.consolidation.preview(), Actor.UI)

    def register(self, name: str, rule: str, *cites: str) -> None:
        """An agent registers a strategy, with the code of one of the sample's rules."""
        module = f"strategies/{rule}.py"
        self.copy(module, module)
        first = self._runs(name)[0]
        self.lab.strategies.add(
            name, Actor.AGENT, module=module, cited_skills=cites, symbol=first["asset"], timeframe=first["timeframe"]
        )

    def submit(self, name: str, rule: str, *cites: str, roles: tuple[str, ...] = ()) -> None:
        """Register it, and attach its runs: all of them, unless roles are named."""
        self.register(name, rule, *cites)
        for role, runs in groupby(self._runs(name), itemgetter("role")):
            if role in roles or not roles:
                options = IngestOptions(attach_to=name, role=parse_role(role))
                self.lab.ingest.value(list(runs), f"sample_data/evidence/{name}.jsonl", Actor.USER, options)

    def trade(self, name: str, kind: TradeKind, numbers: range, *, over_days: float) -> None:
        """Some of its recorded trades, squeezed into the days up to now with their spacing kept."""
        with (self._data / "trades" / f"{name}.csv").open(newline="") as file:
            rows = list(csv.DictReader(file))[numbers.start : numbers.stop]
        closed = [datetime.fromisoformat(row["closed_at"]) for row in rows]
        squeeze = timedelta(days=over_days) / (closed[-1] - closed[0])
        for row, moment in zip(rows, closed, strict=True):
            row["closed_at"] = iso(self._now - (closed[-1] - moment) * squeeze)
        self.lab.trades.import_value(rows, f"sample_data/trades/{name}.csv", TradeLabels(strategy=name, kind=kind))

    def report_live_equity(self) -> None:
        profit = sum(totals.pnl for totals in self.lab.trades.totals(TradeKind.LIVE).values())
        self.lab.risk.report_equity(round(_ACCOUNT_USD + profit, 2))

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

    def _runs(self, name: str) -> list[dict[str, str]]:
        return [json.loads(line) for line in (self._data / "evidence" / f"{name}.jsonl").read_text().splitlines()]
