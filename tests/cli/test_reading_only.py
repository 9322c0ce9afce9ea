"""Nothing that only reads changes a file, whatever state people left the files in."""

import json
import re
import shutil

import anyio
import pytest
from mcp import Client

from forven_tui.core.permissions import Actor
from forven_tui.server.mcp import build_server
from tests.builders import write_hypothesis, write_skill
from tests.learning.feeding import WORKS, edit, feed, files, outcome, skill_path, yearly
from tests.server.clients import client_of

OLD_COPY = "indicator-macd-1d"
COMMANDS = f"""
    skills list; skills show {WORKS}; skills show {OLD_COPY}; skills history {WORKS}; hypotheses list; outcomes list;
    outcomes declining; consolidate; review; review RsiDip; runs list; runs show 1; runs compare 1 2; memory show;
    memory history; lessons list; lessons search dip; context; approvals list; approvals show 1; strategies list;
    strategies show RsiDip; brain decisions; brain status; tasks list; trades list; risk status; risk check --side long;
    diversity; effectiveness; models status; models calls; doctor; skills export ../out; backup ../copy
"""


def by_commands(lab, cli):
    for command in COMMANDS.split(";"):
        result = cli(*command.split())
        assert result.exit_code == 0 or command.split()[0] in ("doctor", "risk") or "Skipped broken" in result.stderr


def by_routes(lab, cli):
    lab.skills.refresh()
    with client_of(lab) as client:
        routes = [route for route, methods in client.get("/openapi.json").json()["paths"].items() if "get" in methods]
        for name in (WORKS, OLD_COPY):
            paths = (re.sub(r"\{\w+\}", "1", route.replace("{name}", name)) for route in routes)
            assert sum(client.get(path).is_success for path in paths) > 25


def by_tools(lab, cli):
    given = {"name": OLD_COPY, "query": "dip", "strategy": "RsiDip"}

    async def call_all():
        async with Client(build_server(lab)) as client:
            for tool in (await client.list_tools()).tools:
                if tool.annotations.read_only_hint:
                    arguments = {name: given[name] for name in tool.input_schema.get("required", ())}
                    assert not (await client.call_tool(tool.name, arguments)).is_error

    lab.skills.refresh()
    anyio.run(call_all)


def by_staying_open(lab, cli):
    """What the dashboard and the servers do in the background."""
    lab.skills.refresh()
    for tick in lab.ticks().values():
        tick()


@pytest.mark.parametrize("read", [by_commands, by_routes, by_tools, by_staying_open])
def test_every_file_keeps_its_bytes(lab, cli, home, monkeypatch, read):
    monkeypatch.chdir(home)
    feed(lab, yearly(1, 1, 1) + yearly(1, 1, 1, strategy="Macd") + yearly(1, 1, 1, strategy="Sma"))
    old = files(lab)
    outcome(lab, -0.05)
    feed(lab, [run for name in ("RsiDip", "Macd", "Sma") for run in yearly(1, first=2003, strategy=name)])
    cli.json("strategies", "add", "RsiDip")
    lab.approvals.propose_skill_update(WORKS, Actor.AGENT, description="Other words.")
    lab.judge_runs()

    for name in (f"{WORKS}/references/evidence.json", *(name for name in old if name.endswith(".md"))):
        (lab.store.skills_folder / name).write_bytes(old[name])
    edit(skill_path(lab, OLD_COPY), r"\Z", "\nTyped in an editor that stayed open.\n")
    shutil.copytree(skill_path(lab).parent, skill_path(lab, "copied").parent)
    write_skill(home, "broken").write_text("---\nhalf")
    write_skill(home, "bad-evidence", evidence={"not": "a list"})
    write_hypothesis(home, "h-900", WORKS)
    before = files(lab)

    read(lab, cli)
    assert files(lab) == before
    shown = cli.json("skills", "show", WORKS)
    assert (shown["confidence"], shown["sample_size"], shown["version"]) == (0.6558, 3, 4)
    assert len(json.loads(before[f"{WORKS}/references/evidence.json"])) == 3
