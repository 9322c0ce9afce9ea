"""The gate that asks whether a strategy's results are more than luck."""

from dataclasses import dataclass

from forven_tui.core.text import counted
from forven_tui.strategies.gate_results import Gate, Result

_TASKS = {"could_be_luck": "paper_review", "too_little": "backtest"}


@dataclass(frozen=True, slots=True, kw_only=True)
class Edge:
    """The review of a strategy's attached runs, with its paper days."""

    verdict: str
    trials: int = 0
    luck: float | None = None
    most_luck: float | None = None
    expected_sharpe: float | None = None
    #: Half the width of its 90% range.
    expected_margin: float | None = None
    #: The verdict on its paper and live trades, if it has any.
    forward: str | None = None
    #: Runs that an agent stored in its family and that are not attached. They count as trials and retries.
    agents_other_runs: int = 0
    explanation: str = ""
    #: Completes the sentence "It needs ...". Empty if it holds and is not below its backtest.
    wanted: str = ""

    @property
    def label(self) -> str:
        return "below its backtest" if self.forward == "below" else self.verdict.replace("_", " ")

    @property
    def summary(self) -> str:
        parts = [self.label, counted(self.trials, "trial")]
        if (expected := self.expected_sharpe) is not None and (margin := self.expected_margin):
            parts.append(f"expected Sharpe {expected:z.1f} ({expected - margin:z.1f} to {expected + margin:z.1f})")
        return ", ".join(parts)


def edge_gate(edge: Edge) -> Gate:
    """Only a strategy on paper meets it, so whatever it says ends none."""
    needs = None if edge.forward == "below" else _TASKS.get(edge.verdict)
    passes = edge.verdict == "holds" and edge.forward != "below"
    return Gate(
        name="edge",
        label="Edge",
        result=Result.PASS if passes else Result.MISSING if needs else Result.FAIL,
        value=edge.luck,
        limit=edge.most_luck,
        value_text=edge.label,
        limit_text="one that holds",
        note=edge.explanation if passes else edge.wanted if needs else f"It needs {edge.wanted}",
        needs=needs,
    )
