"""Where a strategy of Forven's stands, and what archiving it does, in words that every front end shares."""

from collections.abc import Mapping

from forven_tui.core.stages import Stage
from forven_tui.strategies.forven_records import Explanation
from forven_tui.strategies.records import Strategy, StrategyDetail

#: How the blocker of a strategy begins when it has an open request to move it, and else when it is on probation.
WAITS, ON_PROBATION = "waits for approval", "probation: "

_FIGURES = {
    "trades": "{:,.0f} trades",
    "sharpe": "Sharpe {:z.2f}",
    "max_drawdown": "drawdown {:.1%}",
    "profit_factor": "profit factor {:.2f}",
}
_HELD = {"waiting_evidence": "waiting", "blocked_merit": "blocked"}


def explained_blocker(explanation: Explanation, stored: str) -> str:
    """One line for a list, in place of the one that the database gives."""
    reason = next(iter(explanation.reasons), "")
    if explanation.status == "awaiting_operator":
        number = explanation.pending_approval
        named = f"{WAITS} {number}" if number else explanation.status_text
        waiting = stored if stored.startswith(WAITS) else named
        # The gate goes first, where a narrow column does not cut it off.
        return f"gate not met; {waiting}: {reason}" if reason else waiting
    if explanation.status == "live" and not reason:
        return stored if stored.startswith((WAITS, ON_PROBATION)) else ""
    return ": ".join(filter(None, (_HELD.get(explanation.status, explanation.status_text), reason)))


def standing(strategy: Strategy) -> list[tuple[str, str]]:
    """Labelled lines. One without a label continues the one before it."""
    facts = [("Probation", strategy.probation.summary)] if strategy.probation else []
    if strategy.unexplained:
        facts.append(("Status", f"not known, so this is only what is stored. {strategy.unexplained}"))
    if (explanation := strategy.explanation) is None:
        return facts
    if not (facts and explanation.status == "live"):
        facts.append(("Status", explanation.status_text))
    facts += [("" if index else "Held by", reason) for index, reason in enumerate(explanation.reasons)]
    return facts + [("" if index else "Next", action) for index, action in enumerate(explanation.actions)]


def unsaid_blocker(strategy: Strategy) -> str:
    """Its blocker, unless `standing` has said it."""
    return "" if strategy.explanation or strategy.blocker.startswith(ON_PROBATION) else strategy.blocker


def outcome_text(strategy: Strategy, *, is_new: bool) -> str:
    """After a proposal is confirmed."""
    held = f": {strategy.blocker}" if strategy.blocker else ""
    return f"{'Registered' if is_new else 'Saved'} {strategy.title}. Its stage is {strategy.stage_text}{held}."


def backtest_facts(detail: StrategyDetail) -> list[tuple[str, str]]:
    """The figures that the gate table leaves out once Forven has given its own checks."""
    text = _backtest_text(detail.figures) if detail.strategy.explanation else ""
    return [("Backtest", text)] if text else []


def _backtest_text(figures: Mapping[str, float | None]) -> str:
    outside = ", ".join(form.format(value) for key, form in _FIGURES.items() if (value := figures.get(key)) is not None)
    inside = figures.get("in_sample_sharpe")
    parts = (outside and f"{outside} out of sample", "" if inside is None else f"Sharpe {inside:z.2f} in sample")
    return "; ".join(filter(None, parts))


def probation_warnings(detail: StrategyDetail, *, goes_live: bool) -> list[str]:
    """For an open approval."""
    strategy, found = detail.strategy, []
    if strategy.probation and (strategy.on_probation or goes_live):
        tense = "is on" if strategy.on_probation else "has been on"
        found.append(f"{strategy.id} {tense} probation: {strategy.probation.summary}.")
    if goes_live and detail.has_probation and strategy.stage is not Stage.LIVE:
        found.append(
            "This Forven goes live only through probation, at a part of full size. What approving does there is "
            "UNKNOWN, and the approval may be used up. Starting probation in Forven itself is the known way."
        )
    return found
