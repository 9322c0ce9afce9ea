"""The brain's state: the kill switch, the regime, autonomy, cost and the prompt cache."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from forven_tui.core.listing import Listing
from forven_tui.core.text import counted, percent_as_set
from forven_tui.core.times import age_text
from forven_tui.risk.rules import DOWNTREND
from forven_tui.ui.content import BLANK, Part
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import Column, Room
from forven_tui.ui.lists.short_listing import ShortListing
from forven_tui.ui.panes.pipeline.controls import PipelineView, risk_lines

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.pipeline.records import BrainStatus

_KILL_SWITCH = "Kill switch"


class Reading(NamedTuple):
    name: str
    value: str
    meaning: str
    style: str = ""


def readings(lab: Lab) -> list[Reading]:
    """Reads."""
    status = lab.brain.status()
    cache, risk = status.cache, status.risk
    rate = f"{cache.rate:.0%} hits ({cache.hits:,} of {cache.hits + cache.misses:,})" if cache.rate is not None else ""
    last = f"last {'decision' if lab.attached else 'cycle'} {age_text(status.last_cycle_at, lab.clock())}"
    cap = f" of {status.daily_cap_usd:,.2f}" if status.daily_cap_usd else ""
    capped = status.daily_cap_usd is not None and status.spent_today_usd >= status.daily_cap_usd
    meanings = _forvens_meanings() if lab.attached else _our_meanings(lab, status)
    values = {
        _KILL_SWITCH: (risk.word, "" if risk.word == "off" else "bold $loss"),
        "Regime": (risk.regime or "not known", "$warning" if risk.regime == DOWNTREND else ""),
        "Autonomy": (f"{status.autonomy.replace('_', '-')}, {last if status.last_cycle_at else 'no cycle yet'}", ""),
        "To paper": ("without approval", "$warning") if status.auto_approve_promotions else ("needs approval", ""),
        "Cost today": (f"{status.spent_today_usd:,.2f}{cap} USD", "$warning" if capped else ""),
        "Prompt cache": (rate or "nothing to compare yet", ""),
    }
    return [Reading(name, value, meanings[name], style) for name, (value, style) in values.items()]


def _our_meanings(lab: Lab, status: BrainStatus) -> dict[str, str]:
    risk = lab.settings.risk
    longs = "" if risk.allow_longs_in_downtrend else f" Longs are refused while it is {DOWNTREND}."
    return {
        _KILL_SWITCH: f"It trips when reported equity is {percent_as_set(risk.kill_switch_drawdown)} below its peak, "
        "and then refuses all entries and promotions until you reset it. A bot reports with forven-tui risk equity.",
        "Regime": f"Agents read this regime's skills first.{longs} Set it with forven-tui risk regime.",
        "Autonomy": "In auto, the dashboard and the server run a cycle when the facts change. In manual, only you "
        "start one. The setting is brain.autonomy.",
        "To paper": "The setting is brain.auto_approve_promotions. Going live always needs your approval.",
        "Cost today": "What tasks and model calls have cost since midnight UTC. With brain.agent_daily_cost_cap_usd "
        "above 0, no task starts once that is reached.",
        "Prompt cache": "A hit is a cycle whose memory block was the same as in the cycle before, so that a model "
        f"provider could serve it from its cache. {counted(status.cache.total_cycles, 'cycle')} so far.",
    }


def _forvens_meanings() -> dict[str, str]:
    return {
        _KILL_SWITCH: "Forven's own switch, which can only be reset in Forven.",
        "Regime": "The first of Forven's readings for BTC, ETH and SOL that is under five minutes old.",
        "Autonomy": "Forven's system mode.",
        "To paper": "Whether Forven's settings let it approve promotions to paper by itself.",
        "Cost today": "What Forven's agent tasks have cost since midnight UTC.",
        "Prompt cache": "Forven's own count of cycles whose prompt began as the one before did. It counts only cycles "
        "started from its command line.",
    }


class BrainView(PipelineView[Reading]):
    name, title, noun = "brain", "Brain", "reading"
    share_above, share_beside = 0.42, 0.5
    hints_cycle = hints_reset = True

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
        facts = risk_lines(self.lab.risk.state(), self.lab) if row.name == _KILL_SWITCH else []
        return [row.meaning, BLANK, *facts]
