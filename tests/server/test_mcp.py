"""The MCP server, through the SDK's own client."""

import json
import os

import anyio
import pytest
from mcp import Client, StdioServerParameters

from forven_tui.core.permissions import Actor
from forven_tui.core.places import python_command
from forven_tui.lab.lab import open_lab
from forven_tui.lessons.rules import LessonContent
from forven_tui.server.mcp import build_server
from tests.forven.small_home import build_forven_home
from tests.learning.feeding import yearly
from tests.pipeline.bench import SKILL, STEADY
from tests.server.clients import OPERATOR_KEY, body
from tests.survival.remote import through_ssh

pytestmark = pytest.mark.anyio

READING = {"get_context", "get_quant_skills", "get_skill", "search_lessons", "get_memory", "get_strategy", "get_review"}
WRITING = {
    *("register_strategy", "set_module", "submit_backtest", "claim_task"),
    *("finish_task", "edit_memory", "propose_skill_update"),
}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
async def client(bench):
    bench.lab.skills.refresh()
    async with Client(build_server(bench.lab)) as connected:
        yield connected


async def call(client, tool, **arguments):
    result = await client.call_tool(f"forven_{tool}", arguments)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(f"forven_{tool}", arguments)
    assert result.is_error
    return result.content[0].text


async def tools_of(client):
    listed = (await client.list_tools()).tools
    return {tool.name.removeprefix("forven_"): tool.annotations.read_only_hint for tool in listed}


async def test_an_agent_goes_from_reading_skills_to_an_approval_that_it_cannot_decide(bench):
    program, *arguments = python_command("forven_tui")
    server = StdioServerParameters(
        command=program,
        args=[*arguments, "mcp", "--home", str(bench.home)],
        env=os.environ | {"FORVEN_OPERATOR_KEY": OPERATOR_KEY},
    )
    async with Client(server) as client:
        (skill,) = (await call(client, "get_quant_skills"))["skills"]
        new = await call(client, "register_strategy", name="Dip", cited_skills=[skill["name"]], module="strategy.py")
        assert (new["stage"], new["warnings"]) == ("quick_screen", [])
        good = {"trades": 20, "sharpe": 1.0, "max_drawdown": 0.1, "total_return": 0.1}
        for role, runs in {
            "out-of-sample": good | {"trade_returns": STEADY},
            "walk-forward": [good | {"start": f"{year}-01-01", "end": f"{year}-12-31"} for year in (2020, 2021)],
            "perturbation": [good | {"params": {"period": period}} for period in (12, 13, 15)],
        }.items():
            await call(client, "submit_backtest", result=runs, strategy="Dip", role=role)

        with anyio.fail_after(60):
            while not (waiting := (await call(client, "get_strategy", strategy="Dip"))["open_approvals"]):
                await anyio.sleep(0.1)
        assert (waiting[0]["requested_status"], waiting[0]["status"]) == ("paper", "pending_approval")

        assert set(await tools_of(client)) == READING | WRITING
        assert "Unknown tool" in await refusal(client, "approve", approval_id=waiting[0]["id"])
    assert [each.id for each in bench.waiting()] == [waiting[0]["id"]]
    assert (bench.stage("Dip"), bench.strategy("Dip").cited_skills) == ("gauntlet", (SKILL,))


async def test_the_review_is_that_of_the_http_routes(client, agent):
    await call(client, "submit_backtest", result=yearly(-1.0, -1.0, -1.0, strategy="SmaCross"))
    listed = await call(client, "get_review", filter="verdict:loses")
    assert listed["headline"] == "Review of 1 strategy: none holds, 1 loses."
    assert listed["items"] == body(agent.get("/api/review"))["items"]
    assert await call(client, "get_review", strategy="smacross") == body(agent.get("/api/review/SmaCross"))
    assert "Nobody" in await refusal(client, "get_review", strategy="Nobody")


async def test_a_client_can_start_it_through_ssh(bench, tmp_path):
    with through_ssh(tmp_path) as over_ssh:
        program, *arguments = (str(word) for word in over_ssh([*python_command("forven_tui"), "mcp"]))
        without_terminal = ["-T" if word == "-tt" else word for word in arguments]
        async with Client(StdioServerParameters(command=program, args=without_terminal)) as client:
            assert (await call(client, "get_context"))["skills"] == [{"name": SKILL}]


@pytest.mark.parametrize(
    "arguments", [{}, {"regime": "range_bound", "skill_type": "indicator", "limit": 1, "min_confidence": 0.7}]
)
async def test_quant_skills_gives_the_reply_of_the_http_route(client, agent, arguments):
    assert await call(client, "get_quant_skills", **arguments) == body(agent.get("/api/quant-skills", params=arguments))


async def test_in_a_forven_home_it_gives_forvens_recorded_reply(attached, shared):
    recorded = json.loads((shared / "forven-api" / "quant-skills-read.json").read_text())["exchanges"]
    attached.skills.refresh()
    asked = [{}, {"min_confidence": 0, "limit": 50}, {"regime": "trend_up"}]
    async with Client(build_server(attached)) as client:
        for arguments, exchange in zip(asked, recorded, strict=False):
            assert await call(client, "get_quant_skills", **arguments) == exchange["reply_body"]


async def test_a_forven_home_has_only_the_reading_tools(home, clock):
    build_forven_home(home, clock())
    with open_lab(home, clock=clock) as lab:
        lab.skills.refresh()
        async with Client(build_server(lab)) as client:
            assert await tools_of(client) == dict.fromkeys(READING, True)
            assert "brain-memory" not in (await call(client, "get_context"))["text"]
            assert (await call(client, "get_memory"))["body"]


async def test_priors_and_lessons_are_read(bench, client):
    bench.lab.lessons.add(LessonContent("BTC/USDT gaps", "Wait a bar."), Actor.USER)
    context = await call(client, "get_context", regime="trend_up")
    assert context["skills"] == [{"name": SKILL}]
    assert "Wait a bar." in context["text"]
    assert (await call(client, "get_skill", name=SKILL))["what_works"] == ["Waiting for the bar to close"]
    for query, count in (("btc/usdt", 1), ('"unclosed AND', 0), ("2021", 0)):
        assert (await call(client, "search_lessons", query=query))["count"] == count
    assert "TREND_UP" in await refusal(client, "get_context", regime="sideways")
    assert "No skill" in await refusal(client, "get_skill", name="nope")


async def test_a_result_may_be_a_files_text(bench, client):
    for text in ("strategy,trades,sharpe\nA,20,1.5\n", '{"strategy": "B", "trades": 20, "sharpe": 1.5}'):
        assert (await call(client, "submit_backtest", result=text))["new_runs"] == 1
    assert "no strategy" in await refusal(client, "submit_backtest", result={"trades": 1}, strategy="nobody")
    await refusal(client, "submit_backtest", result=str(bench.module))
    assert bench.lab.runs.listing.count() == 2


async def test_a_task_is_claimed_and_finished_once(bench, client):
    strategy = bench.register(module=None)
    bench.cycle()
    assert await call(client, "claim_task", role="risk-manager") == {"task": None}
    task = (await call(client, "claim_task", role="simulation-agent", agent="sweeper"))["task"]
    report = {"task_id": task["display_id"], "claim": task["claim"], "output": "Ran it", "cost_usd": 0.25}
    assert (await call(client, "finish_task", **report))["task"]["status"] == "done"
    assert "not running" in await refusal(client, "finish_task", **report)
    assert bench.lab.tasks.spent_today() == 0.25
    assert (await call(client, "set_module", strategy=strategy, module="strategy.py"))["warnings"] == []


async def test_memory_is_edited_but_never_cut_or_overwritten_unread(client):
    await call(client, "edit_memory", action="add", text='["one", "two"]')
    seen = await call(client, "get_memory")
    assert (seen["body"], seen["updated_by"]) == ('["one", "two"]', "agent")
    assert "cap" in await refusal(client, "edit_memory", action="add", text="x" * 2000)
    assert "revision" in await refusal(client, "edit_memory", action="set", text="new")
    now = await call(client, "edit_memory", action="remove", text="two")
    assert "changed" in await refusal(client, "edit_memory", action="set", text="new", revision=seen["revision"])
    assert (await call(client, "edit_memory", action="set", text="new", revision=now["revision"]))["body"] == "new"


async def test_a_proposal_leaves_the_skill_alone(bench, client):
    before = bench.skill_file.read_bytes()
    reply = await call(client, "propose_skill_update", skill=SKILL, rationale="Seen twice", add_what_works=["Stops"])
    (approval,) = bench.waiting()
    assert (approval.id, approval.requester) == (reply["approval_id"], "agent")
    assert bench.skill_file.read_bytes() == before


async def test_an_unknown_argument_is_refused_and_not_dropped(bench, client):
    before = bench.contents()
    result = {"strategy": "x", "trades": 50, "sharpe": 1}
    told = await refusal(client, "submit_backtest", result=result, **{"as": "out-of-sample"})
    assert "no argument 'as'" in told
    assert "result, strategy, role, asset, timeframe" in told
    lines = {"add_what_works": ["a"], "add_what_doesnt_works": ["b"]}
    assert "add_what_doesnt_works" in await refusal(client, "propose_skill_update", skill=SKILL, rationale="", **lines)
    assert bench.contents() == before
    assert {tool.input_schema["additionalProperties"] for tool in (await client.list_tools()).tools} == {False}
