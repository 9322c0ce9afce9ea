"""The tools that only a standalone lab has. Every one acts as an agent, whatever keys the process was given."""

from typing import Annotated, Any, Literal

from pydantic import Field

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import Lab
from forven_tui.runs.records import RunLabels
from forven_tui.server.mcp.tools import Reply
from forven_tui.server.strategy_replies import registered
from forven_tui.server.submissions import ingest_options
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import AgentRole, TaskReport

_SOURCE = "mcp:backtest"
_Strategy = Annotated[str, Field(description="A registered strategy's id or name.")]
_MODULE = Field(description="The path of its Python file, on the lab's machine.")
_RESULT = Field(
    description="One run, a list of runs, or the text of a result file from freqtrade, backtesting.py, vectorbt, "
    "Lean, TradingView or quantstats. A run has strategy, trades and sharpe, and if known start, end, asset, "
    "timeframe, params, max_drawdown, win_rate, total_return, market_return, exposure and trade_returns (a list). "
    "Ratios are fractions: 0.12 is 12%."
)


class WritingTools:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def forven_register_strategy(
        self,
        name: str,
        cited_skills: Annotated[list[str], Field(description="The names of the skills that it relies on.")],
        family: Annotated[str | None, Field(description="Such as rsi. By default it comes from the name.")] = None,
        module: Annotated[str | None, _MODULE] = None,
        symbol: str | None = None,
        timeframe: str | None = None,
    ) -> Reply:
        """Enter a strategy in the pipeline, at quick_screen. Its fate will move the confidence of what it cites."""
        strategy = self._lab.strategies.add(
            name,
            Actor.AGENT,
            cited_skills=cited_skills,
            family=family,
            module=module,
            symbol=symbol,
            timeframe=timeframe,
        )
        return registered(self._lab, strategy)

    def forven_set_module(self, strategy: _Strategy, module: Annotated[str, _MODULE]) -> Reply:
        """Name the file that holds a strategy's code. It must load before the strategy can trade on paper."""
        return registered(self._lab, self._lab.strategies.edit(strategy, Actor.AGENT, module=module))

    def forven_submit_backtest(
        self,
        result: Annotated[dict[str, Any] | list[Any] | str, _RESULT],
        strategy: Annotated[str | None, Field(description="The registered strategy that it is evidence for.")] = None,
        role: Role = Role.BACKTEST,
        asset: str | None = None,
        timeframe: str | None = None,
    ) -> Reply:
        """Store the results of backtests that you ran, losers included. Submitting one twice is harmless.

        The lab learns from them and applies the gates in the background: follow with forven_get_strategy.
        """
        lab = self._lab
        options = ingest_options(lab, RunLabels(asset=asset, timeframe=timeframe), strategy, role)
        if not isinstance(result, str):
            return lab.ingest.value(result, _SOURCE, Actor.AGENT, options).as_json()
        if len(result) > (megabytes := lab.settings.server.max_upload_mb) * 1_000_000:
            raise InvalidInputError(f"The result is over the limit of {megabytes} MB. Nothing was stored.")
        return lab.ingest.content(result.encode(errors="replace"), _SOURCE, Actor.AGENT, options).as_json()

    def forven_claim_task(
        self, role: AgentRole, agent: Annotated[str, Field(description="A name for the operator to see.")] = ""
    ) -> Reply:
        """Take the oldest task of your role; `task` is null if there is none. Keep its `claim` for finishing it."""
        return {"task": self._lab.tasks.claim(role, agent)}

    def forven_finish_task(
        self,
        task_id: int | str,
        claim: Annotated[int, Field(description="From forven_claim_task.")],
        output: str = "",
        cost_usd: float = 0,
        error: Annotated[str, Field(description="Any text marks the task as failed.")] = "",
    ) -> Reply:
        """Return a task's output and cost to the brain."""
        report = TaskReport(claim=claim, output=output, cost_usd=cost_usd, error=error)
        return {"task": self._lab.tasks.finish(task_id, report, Actor.AGENT)}

    def forven_edit_memory(
        self,
        action: Literal["add", "remove", "set"],
        text: str,
        revision: Annotated[int | None, Field(description="For set: the revision from forven_get_memory.")] = None,
    ) -> Reply:
        """Add a line to the brain's note, remove the first exact match, or set all of it.

        A change that would pass the cap is refused whole.
        """
        memory = self._lab.memory
        if action != "set":
            return (memory.add if action == "add" else memory.remove)(text, Actor.AGENT).as_json()
        if revision is None:
            raise InvalidInputError("To replace the note, give the revision that forven_get_memory showed you.")
        return memory.set(text, Actor.AGENT, revision).as_json()

    def forven_propose_skill_update(
        self,
        skill: str,
        rationale: str,
        description: str | None = None,
        add_what_works: tuple[str, ...] = (),
        add_what_doesnt_work: tuple[str, ...] = (),
    ) -> Reply:
        """Ask the operator to reword a skill. Nothing changes until they approve, and its confidence never does."""
        approval = self._lab.approvals.propose_skill_update(
            skill,
            Actor.AGENT,
            description=description,
            add_what_works=add_what_works,
            add_what_doesnt_work=add_what_doesnt_work,
            rationale=rationale,
        )
        return {"approval_id": approval.id, "status": approval.status, "expires_at": approval.expires_at}
