"""The Pipeline pane's views of the brain: its ledger, and its state from the kill switch to the prompt cache."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from forven_tui.core.errors import unless_unreadable
from forven_tui.core.listing import Listing, Query
from forven_tui.core.text import counted, percent_as_set
from forven_tui.core.times import age_text
from forven_tui.core.values import load_json
from forven_tui.decisions.records import BrainDecision
from forven_tui.pipeline.records import FORVEN_AUTONOMY, BrainStatus
from forven_tui.risk.records import exposure
from forven_tui.risk.rules import AGAINST_LONGS_IN_FORVEN, DOWNTREND, SIDES
from forven_tui.ui.content import BLANK, Part, assemble, link
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block, alert, bullet, heading, labelled
from forven_tui.ui.lists import Column, Room, View
from forven_tui.ui.lists.short_listing import ShortListing
from forven_tui.ui.panes.positions import EXPOSURE, exposure_lines
from forven_tui.ui.panes.strategy_blocks import decision_outcome, stored_json
from forven_tui.ui.risk_lines import risk_lines

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.risk.rules import RiskState

_MOST_TASKS = 20
_KILL_SWITCH, _ENTRIES, _EXPOSURE, _COST = "Kill switch", "Entries", "Exposure", "Cost today"


class DecisionsView(View[BrainDecision]):
    name, title, noun, opens = "decisions", "Decisions", "decision", "links"
    is_log = True

    def listing(self) -> Listing[BrainDecision]:
        return self.lab.brain.decisions

    def columns(self) -> Sequence[Column[BrainDecision]]:
        return [
            Column(">id", lambda row: (str(row.id), "$muted"), 3),
            Column(">when", lambda row: self.age(row.created_at), 8, drop=1),
            Column("action", lambda row: (row.action.replace("_", " "), "$secondary"), 17, drop=2),
            Column("outcome", decision_outcome, 7),
            Column("decision", lambda row: row.summary, 40, up_to=140),
        ]

    def heading(self, row: BrainDecision) -> Part:
        return assemble(
            (f"Decision {row.id}", "bold"), (f" in cycle {row.cycle_id[:16]}" if row.cycle_id else "", "$muted")
        )

    def sections(self, row: BrainDecision) -> Sequence[str]:
        return ("Summary", "Raw")

    def detail(self, row: BrainDecision, section: str, room: Room) -> Iterable[Block]:
        if section == "Raw":
            return [heading("Decided"), _stored(row.decision_json), BLANK, heading("Done"), _stored(row.action_taken)]
        settled = (f", known {age_text(row.outcome_at, self.lab.clock())}" if row.outcome_at else "", "$muted")
        links = [link(jump.label, jump) for jump in self.links(row)]
        return [
            (row.summary, "bold"),
            BLANK,
            labelled("Saw", row.situation) if row.situation not in ("", row.summary) else None,
            labelled("Because", *(bullet(("·", "$muted"), reason) for reason in row.reasons)) if row.reasons else None,
            labelled(
                "Outcome", assemble(decision_outcome(row), settled) if row.outcome else ("not known yet", "$muted")
            ),
            labelled("About", *links) if links else None,
        ]

    def links(self, row: BrainDecision) -> Sequence[Jump]:
        tasks = self.lab.tasks.listing.rows(Query(f"decision:{row.id}"), _MOST_TASKS)
        links = [Jump("pipeline", each.id, view="tasks", label=f"task {each.display_id}") for each in tasks]
        if row.approval_id:
            links.insert(0, Jump("approvals", row.approval_id, label=f"approval {row.approval_id}"))
        if row.strategy_id:
            links.insert(0, Jump("pipeline", row.strategy_id, label=f"strategy {row.strategy_id}"))
        return links

    def empty(self) -> Iterable[Block]:
        if self.lab.attached:
            return ["Forven's brain has recorded no decision yet."]
        return [f"The brain has decided nothing yet. {self.keymap.label('cycle')} runs a cycle."]

    def help(self) -> Sequence[Block]:
        return [labelled("Outcome", "Success or failure, written back once it is known. The first one stays.")]


class Reading(NamedTuple):
    name: str
    value: str
    meaning: str
    style: str = ""


class BrainView(View[Reading]):
    name, title, noun = "brain", "Brain", "reading"

    @cached_property
    def _listing(self) -> Listing[Reading]:
        return ShortListing(lambda: readings(self.lab), lambda row: row.name, lambda row: row.name + row.value, "topic")

    def listing(self) -> Listing[Reading]:
        return self._listing

    def columns(self) -> Sequence[Column[Reading]]:
        return [
            Column("what", lambda row: row.name, 14),
            Column("now", lambda row: (row.value, row.style), 24, up_to=60),
        ]

    def heading(self, row: Reading) -> Part:
        return (row.name, "bold")

    def detail(self, row: Reading, section: str, room: Room) -> Iterable[Block]:
        facts: list[Block] = []
        if row.name == _KILL_SWITCH:
            facts = risk_lines(self.lab.risk.state(), self.lab)
        elif row.name == _ENTRIES:
            facts = [labelled(side.title(), self.lab.risk.check(side).reason) for side in SIDES]
        elif row.name == _EXPOSURE:
            facts = exposure_lines(self.lab.risk.positions())
        elif row.name == _COST:
            spend = self.lab.tasks.spend()
            facts = [alert(spend.caveat), BLANK] if spend.caveat else []
            facts += [labelled(agent, f"{usd:,.2f} USD", indent=22) for agent, usd in spend.by_agent.items()]
        return [row.meaning, BLANK, *facts]


def readings(lab: Lab) -> list[Reading]:
    """Reads."""
    status = lab.brain.status()
    cache, risk = status.cache, status.risk
    rate = f"{cache.rate:.0%} hits ({cache.hits:,} of {cache.hits + cache.misses:,})" if cache.rate is not None else ""
    last = f"last {'decision' if lab.attached else 'cycle'} {age_text(status.last_cycle_at, lab.clock())}"
    meanings = _forvens_meanings(risk) if lab.attached else _our_meanings(lab, status)
    against_longs = risk.regime in (AGAINST_LONGS_IN_FORVEN if lab.attached else (DOWNTREND,))
    values = {
        _KILL_SWITCH: (risk.word, "" if risk.word == "off" else "bold $loss"),
        _ENTRIES: _entries(lab, risk),
        **({_EXPOSURE: _exposure(lab)} if lab.attached else {}),
        _COST: (str(status.spend), "$warning" if status.spend.cap_reached else ""),
        "Regime": (risk.regime or "not known", "$warning" if against_longs else ""),
        "Autonomy": (f"{status.autonomy.replace('_', '-')}, {last if status.last_cycle_at else 'no cycle yet'}", ""),
        "To paper": ("without approval", "$warning") if status.auto_approve_promotions else ("needs approval", ""),
        "Prompt cache": (rate or "nothing to compare yet", ""),
    }
    return [Reading(name, value, meanings[name], style) for name, (value, style) in values.items()]


def _entries(lab: Lab, risk: RiskState) -> tuple[str, str]:
    if lab.risk.check("long").allowed:
        return "allowed", ""
    if lab.risk.check("short").allowed:
        return "shorts only", "$warning"
    return "PAUSED" if risk.paused else "HALTED for today" if risk.daily_loss_halt else "REFUSED", "bold $loss"


def _exposure(lab: Lab) -> tuple[str, str]:
    if (positions := unless_unreadable(lab.risk.positions)) is None:
        return "cannot be read", "$warning"
    totals = (f"{kind} {total.amount}" for kind, total in exposure(positions).items() if not kind.is_apart)
    return ", ".join(totals), ""


def _our_meanings(lab: Lab, status: BrainStatus) -> dict[str, str]:
    risk = lab.settings.risk
    longs = "" if risk.allow_longs_in_downtrend else f" Longs are refused while it is {DOWNTREND}."
    return {
        _KILL_SWITCH: f"It trips when reported equity is {percent_as_set(risk.kill_switch_drawdown)} below its peak, "
        "and then refuses all entries and promotions until you reset it. A bot reports with forven-tui risk equity, "
        "and you by the menu.",
        _ENTRIES: "What a bot is told now, when it asks forven-tui risk check before an entry.",
        "Regime": f"Agents read this regime's skills first.{longs} A bot or the menu sets it.",
        "Autonomy": "In auto, the dashboard and the server run a cycle when the facts change. In manual, only you "
        "start one.",
        "To paper": "The setting is brain.auto_approve_promotions. Going live always needs your approval.",
        _COST: "What tasks and model calls have cost since midnight UTC. With brain.agent_daily_cost_cap_usd "
        "above 0, no task starts once that is reached.",
        "Prompt cache": "A hit is a cycle whose memory block was the same as in the cycle before, so that a model "
        f"provider could serve it from its cache. {counted(status.cache.total_cycles, 'cycle')} so far.",
    }


def _forvens_meanings(risk: RiskState) -> dict[str, str]:
    rule = {True: "refuses", False: "only logs", None: "may refuse"}[risk.regime_enforced]
    modes = " ".join(f"In {mode}, {meaning}." for mode, meaning in FORVEN_AUTONOMY.items())
    return {
        _KILL_SWITCH: "Forven's own switch, which trips on a drawdown. A reset also clears the daily halt.",
        _ENTRIES: "By Forven's rule: the pause, the kill switch, today's halt, then the regime. It also refuses "
        "entries during an exchange recovery, which cannot be seen from here.",
        _EXPOSURE: f"{EXPOSURE} The next view lists each position.",
        "Regime": "The first of Forven's readings for BTC, ETH and SOL that is under five minutes old. "
        f"As it is set, Forven {rule} longs in {' and '.join(AGAINST_LONGS_IN_FORVEN)}.",
        "Autonomy": f"Forven's system mode. {modes}",
        "To paper": "Whether Forven's settings let it approve promotions to paper by itself.",
        _COST: "What Forven's agents have cost since midnight UTC, against its agent_daily_cost_cap_usd if it has one.",
        "Prompt cache": "Forven's own count of cycles whose prompt began as the one before did. It counts only cycles "
        "started from its command line.",
    }


def _stored(text: str) -> Block:
    """Forven cuts long values short, which leaves them invalid as JSON."""
    value = load_json(text)
    return text or ("Nothing is stored.", "$muted") if value is None else stored_json(value)
