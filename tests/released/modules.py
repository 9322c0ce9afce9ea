"""How `modules.tar.gz` was made: `python -m tests.released.modules PROGRAM`, with the program of commit 1357f8e."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from tests.pipeline.accidents import run as backtest
from tests.pipeline.bench import STEADY

ARCHIVE = Path(__file__).with_name("modules.tar.gz")
LEAVES_A_MARK = "open(__file__ + '.ran', 'w')\n"
EVIDENCE = {
    "out-of-sample": [backtest(2018, trade_returns=list(STEADY))],
    "walk-forward": [backtest(year) for year in (2016, 2017)],
    "perturbation": [backtest(2018, params={"period": period}) for period in (12, 13, 15)],
}


async def make(program, home):
    """Two strategies wait for paper. An agent supplied the runs of both, and named the module of one."""
    subprocess.run([program, "--home", home, "init"], check=True)
    for name in ("Agents", "Operators"):
        (home / f"{name}.py").write_text(LEAVES_A_MARK)
        subprocess.run(
            [program, "--home", home, "strategies", "add", name, "--module", home / f"{name}.py"], check=True
        )
    (home / "other.py").write_text(LEAVES_A_MARK)
    async with Client(StdioServerParameters(command=program, args=["--home", str(home), "mcp"])) as agent:
        await agent.call_tool("forven_set_module", {"strategy": "Agents", "module": str(home / "other.py")})
        for name in ("Agents", "Operators"):
            for role, runs in EVIDENCE.items():
                named = [run | {"strategy": name} for run in runs]
                await agent.call_tool("forven_submit_backtest", {"result": named, "strategy": name, "role": role})
    subprocess.run([program, "--home", home, "brain", "run"], check=True)
    with tarfile.open(ARCHIVE, "w:gz") as archive:
        archive.add(home, "home")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        anyio.run(make, sys.argv[1], Path(folder) / "home")
