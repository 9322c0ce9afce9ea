"""The MCP server, on standard input and output: what an agent may read and hand in. No tool decides anything."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from inspect import getdoc
from typing import Annotated, Any, Literal

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool as ListedTool
from mcp.types import ToolAnnotations
from pydantic import Field

from forven_tui import __version__
from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Action, Actor
from forven_tui.core.values import jsonable
from forven_tui.lab.lab import Lab
from forven_tui.review.wording import headline_text
from forven_tui.runs.records import RunLabels
from forven_tui.server import operations
from forven_tui.strategies.records import Role
from forven_tui.tasks.rules import AgentRole, TaskReport

_INSTRUCTIONS = "A quant research lab that learns from backtests. Call forven_get_context before you design a strategy."
_STANDALONE = (
    "Register the strategy with the skills that you used, run its backtests yourself, and submit them. "
    "The lab applies the gates. Only the operator can decide an approval: when one is open, tell the user."
)
_ATTACHED = (
    "This is a Forven home, which can only be read from here. Its context holds no memory or lessons: "
    "forven_get_memory and forven_search_lessons read those."
)

Reply = dict[str, Any]
Tool = Callable[..., Any]

_Regime = Annotated[str | None, Field(description="TREND_UP, TREND_DOWN, RANGE_BOUND or HIGH_VOL.")]

_SOURCE = "mcp:backtest"
_Strategy = Annotated[str, Field(description="A registered strategy's id or name.")]
_MODULE = Field(description="The path of its Python file, on the lab's machine.")
_RESULT = Field(
    description="One run, a list of runs, or the text of a result file from freqtrade, backtesting.py, vectorbt, "
    "Lean, TradingView or quantstats. A run has strategy, trades and sharpe, and if known start, end, asset, "
    "timeframe, params, max_drawdown, win_rate, total_return, market_return, exposure and trade_returns (a list). "
    "Ratios are fractions: 0.12 is 12%."
)


def build_server(lab: Lab) -> MCPServer:
    is_writable = lab.permissions.allows(Action.CHANGE)
    instructions = f"{_INSTRUCTIONS} {_STANDALONE if is_writable else _ATTACHED}"
    server = StrictServer("forven-tui", version=__version__, instructions=instructions, log_level="WARNING")
    _add_tools(server, ReadingTools(lab), read_only=True)
    if is_writable:
        _add_tools(server, WritingTools(lab), read_only=False)
    return server


def serve_mcp(lab: Lab) -> None:
    """Serve until the client closes standard input."""
    with suppress(KeyboardInterrupt), operations.kept_current(lab):
        build_server(lab).run()


class StrictServer(MCPServer[Any]):
    """The SDK drops an unknown argument, so a misspelt `role` or `cost_usd` would be lost without a word."""

    async def list_tools(self) -> list[ListedTool]:
        tools = await super().list_tools()
        for tool in tools:
            tool.input_schema = tool.input_schema | {"additionalProperties": False}
        return tools

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        if tool := next((tool for tool in await self.list_tools() if tool.name == name), None):
            known = tool.input_schema["properties"]
            if unknown := [argument for argument in arguments if argument not in known]:
                takes = ", ".join(known) or "none"
                raise ToolError(f"{name} has no argument {unknown[0][:80]!r}, so nothing was done. It takes: {takes}.")
        return await super().call_tool(name, arguments, context)


def _add_tools(server: MCPServer, tools: object, *, read_only: bool) -> None:
    """Each method named `forven_...` is a tool, and its docstring is what the agent reads."""
    hints = ToolAnnotations(read_only_hint=read_only, open_world_hint=False)
    for name in vars(type(tools)):
        if name.startswith("forven_"):
            tool = getattr(tools, name)
            server.add_tool(_answering(tool), description=getdoc(tool), annotations=hints)


def _answering(tool: Tool) -> Tool:
    @wraps(tool)
    def answer(**arguments: Any) -> Any:
        try:
            return jsonable(tool(**arguments))
        except LabError as error:
            # The SDK keeps the message of any other exception from the client.
            raise ToolError(str(error)) from error

    return answer


class ReadingTools:
    """The tools that both modes have."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab

    def forven_get_context(self, regime: _Regime = None, proven_only: bool | None = None) -> Reply:
        """Read this before designing a strategy: the lab's best skills and crowded families.

        A standalone lab adds its memory, lessons and each skill's record in trades. A Forven home gives only what
        Forven gives its own task agents. With no regime, it is for the lab's current one.
        """
        context = self._lab.context.build(regime, proven_only=proven_only)
        names = [prior.skill.name for prior in context.skills]
        return {"text": context.text, "skills": [{"name": name} for name in names], "warnings": context.warnings}

    def forven_get_quant_skills(
        self,
        regime: _Regime = None,
        skill_type: Annotated[str | None, Field(description="regime, failure, indicator, combo or params.")] = None,
        limit: Annotated[int, Field(description="At most 50 are returned.")] = 10,
        min_confidence: float = 0.5,
    ) -> Reply:
        """List what the lab has learned, most confident first. A regime also keeps the skills that have none."""
        return operations.best_skills(self._lab, regime, skill_type, limit, min_confidence)

    def forven_get_skill(self, name: str) -> Reply:
        """Read one skill whole, with its evidence and its record in closed trades."""
        skill = operations.whole_skill(self._lab, name)
        self._lab.effectiveness.refresh()
        return skill | {"records": self._lab.effectiveness.for_skill(skill["name"])}

    def forven_search_lessons(
        self, query: Annotated[str, Field(max_length=500)], limit: Annotated[int, Field(ge=1, le=200)] = 10
    ) -> Reply:
        """Find the lessons from past failures that mention all the words of the query."""
        items = self._lab.lessons.search(query, limit)
        return {"items": items, "count": len(items)}

    def forven_get_memory(self) -> Reply:
        """Read the brain's one note, with its length, cap and revision."""
        return self._lab.memory.note().as_json()

    def forven_get_strategy(self, strategy: Annotated[str, Field(description="Its id or name.")]) -> Reply:
        """See a strategy's stage, each gate to the next one, and the approvals that wait for the operator.

        A gate whose result is "missing" says in its note what to submit.
        """
        return operations.strategy_status(self._lab, strategy)

    def forven_get_review(
        self,
        strategy: Annotated[str | None, Field(description="A name, for its reasons.", max_length=300)] = None,
        filter: Annotated[str, Field(description="Such as 'verdict:holds family:rsi'.")] = "",
        limit: Annotated[int, Field(ge=1, le=200)] = 20,
    ) -> Reply:
        """See whether each backtested strategy holds, could be luck, is too good to be true or loses.

        Every trial counts against it, so trying more settings on the same dates makes a result weaker. `next` says
        what to test instead. The most promising come first.
        """
        reviews = self._lab.review
        reviews.refresh()
        if strategy is not None:
            return reviews.with_reasons(reviews.get(strategy)).as_json()
        items = [*reviews.listing.rows(Query(filter), limit)]
        pending = " The latest runs are still being reviewed." * reviews.is_out_of_date
        return {"headline": headline_text(reviews.headline()) + pending, "items": items, "count": len(items)}


class WritingTools:
    """The tools that only a standalone lab has. Each acts as an agent, whatever keys the process was given."""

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
        return operations.with_warnings(self._lab, strategy)

    def forven_set_module(self, strategy: _Strategy, module: Annotated[str, _MODULE]) -> Reply:
        """Name the file that holds a strategy's code. It must load before the strategy can trade on paper."""
        return operations.with_warnings(self._lab, self._lab.strategies.edit(strategy, Actor.AGENT, module=module))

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
        options = operations.ingest_options(lab, RunLabels(asset=asset, timeframe=timeframe), strategy, role)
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
