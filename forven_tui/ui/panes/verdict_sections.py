"""The charts behind a verdict, which Review, Pipeline and Approvals show alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.core.keymap import Keymap
from forven_tui.review.records import Review
from forven_tui.review.wording import explanation, forward_text, leading_setting
from forven_tui.ui.charts import RUN_CHARTS
from forven_tui.ui.charts.forward import forward_chart
from forven_tui.ui.charts.luck import luck_chart
from forven_tui.ui.charts.settings import settings_chart
from forven_tui.ui.content import assemble, link
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import Block
from forven_tui.ui.lists import Room
from forven_tui.ui.panes.verdict_cells import FORWARD_STYLES, VERDICT_STYLES

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.review.grounds import Grounds
    from forven_tui.strategies.records import StrategyDetail

#: The sections that Pipeline and Approvals have of a strategy.
STRATEGY_CHARTS = ("Forward", "Luck", "Equity", "Settings")


def review_section(lab: Lab, keymap: Keymap, review: Review, section: str, room: Room) -> list[Block]:
    if section in RUN_CHARTS:
        return _of_its_run(lab, review, section, room)
    grounds = lab.review.grounds(review)
    return _of_grounds(lab, keymap, grounds, section, room) if grounds else [("It is being judged again.", "$muted")]


def strategy_section(lab: Lab, keymap: Keymap, detail: StrategyDetail, section: str, room: Room) -> list[Block]:
    if (grounds := lab.review.grounds_of_edge(detail)) is None:
        whose = "a backtest of its present setting" if lab.attached else "an attached run"
        return [(f"This needs {whose} with dates, a Sharpe ratio and enough trades.", "$muted")]
    if section in RUN_CHARTS:
        return _of_its_run(lab, grounds.review, section, room)
    return _of_grounds(lab, keymap, grounds, section, room)


def _of_its_run(lab: Lab, review: Review, section: str, room: Room) -> list[Block]:
    if review.suspect:
        run_id, why = review.suspect.run_id, "which is too good to be true"
    elif review.best:
        run_id, why = review.best.run_id, f"of its {leading_setting(review)}"
    else:
        return [(f"{explanation(review)} Runs shows each of them.", "$muted")]
    whose = assemble(link(f"Run {run_id}", Jump("runs", run_id)), f", {why}.").stylize_before("$muted")
    return RUN_CHARTS[section](lab.runs.detail(run_id), room, whose)


def _of_grounds(lab: Lab, keymap: Keymap, grounds: Grounds, section: str, room: Room) -> list[Block]:
    review = grounds.review
    if section == "Settings":
        return settings_chart(grounds, room)
    if section == "Luck":
        return luck_chart(grounds, room, (explanation(review), VERDICT_STYLES[review.verdict]))
    if review.forward is None:
        how = f"{keymap.label('import')} to import a bot's database or a list of trades"
        how = "Once Forven trades it," if lab.attached else f"Press {how}. Then"
        return [forward_text(None), (f"{how} this shows them against the range of its backtest.", "$muted")]
    style = FORWARD_STYLES[review.forward.verdict].removeprefix("bold ")
    return forward_chart(grounds, room, (forward_text(review.forward), style))
