"""Through the installed command, beside an open dashboard: one strategy goes live and one to the graveyard."""

import json
import subprocess

from forven_tui.skills.codec import read_skill
from tests.builders import write_skill
from tests.terminal import PROGRAM, Terminal

WINNER_SKILL, LOSER_SKILL = "indicator-rsi-1h", "indicator-macd-5m"


def write_evidence(folder):
    header = "strategy,trades,sharpe,max_drawdown,total_return\n"
    holdout = {
        "strategy": "RsiDip",
        "start": "2015-01-01",
        "end": "2024-12-31",
        "trades": 20,
        "sharpe": 1.1,
        "max_drawdown": 0.08,
        "trade_returns": [0.02, -0.01] * 10,
    }
    files = {
        "rule.py": "PERIOD = 14\n",
        "holdout.json": json.dumps(holdout),
        "folds.csv": f"start,end,{header}"
        + "2023-01-01,2023-12-31,RsiDip,12,0.9,0.05,0.04\n2024-01-01,2024-12-31,RsiDip,11,-0.2,0.07,-0.01\n",
        "plateau.csv": header + "RsiDip,21,1.0,0.1,0.1\nRsiDip,22,0.8,0.1,0.1\nRsiDip,23,0.2,0.1,0.01\n",
        "fitted.csv": header + "MacdFast,40,1.9,0.1,0.3\n",
        "cliff.csv": header + "MacdFast,41,0.1,0.2,0.01\nMacdFast,42,-0.4,0.2,-0.1\nMacdFast,43,0.5,0.2,0.1\n",
        "paper.csv": "closed_at,pnl\n"
        + "".join(f"2025-03-{day:02},{90 if day % 3 else -60}\n" for day in range(1, 16)),
    }
    for name, text in files.items():
        (folder / name).write_text(text)


def shows(name, *figures):
    return lambda screen: any(name in line and all(each in line for each in figures) for line in screen.splitlines())


def test_a_strategys_fate_reaches_its_skill_its_history_and_the_open_dashboard(home, tmp_path):
    def run(*words, status=0):
        done = subprocess.run([PROGRAM, *words, "--json"], cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout or "null")

    def the_one_approval(stage):
        run("brain", "run")
        (approval,) = run("approvals", "list")
        assert (approval["target_id"], approval["requested_status"]) == (winner, stage)
        return str(approval["id"])

    run("init")
    write_evidence(tmp_path)
    files = {name: write_skill(home, name, 0.6) for name in (WINNER_SKILL, LOSER_SKILL)}
    # The dashboard runs cycles of its own all the while, and nothing may count twice.
    with Terminal([PROGRAM], size=(120, 40)) as dashboard:
        dashboard.go_to("1", shows(WINNER_SKILL, "0.60"))

        winner = run("strategies", "add", "RsiDip", "--module", "rule.py", "--cite", WINNER_SKILL)["id"]
        run("ingest", "holdout.json", "--for", winner, "--as", "out-of-sample")
        run("ingest", "folds.csv", "--for", winner, "--as", "walk-forward")
        run("ingest", "plateau.csv", "--for", winner, "--as", "perturbation")
        run("approvals", "approve", the_one_approval("paper"))
        run("trades", "import", "paper.csv", "--for", winner, "--balance", "10000")
        to_live = the_one_approval("live_graduated")
        run("approvals", "approve", to_live, status=1)
        run("approvals", "approve", to_live, "--confirm", "GO LIVE", "--ceiling", "500")
        dashboard.wait_for(shows(WINNER_SKILL, "0.63"))

        loser = run("strategies", "add", "MacdFast", "--module", "rule.py", "--cite", LOSER_SKILL)["id"]
        run("ingest", "fitted.csv", "--for", loser)
        run("ingest", "cliff.csv", "--for", loser, "--as", "perturbation")
        run("brain", "run")
        dashboard.wait_for(shows(LOSER_SKILL, "0.55"))

        dashboard.send("3")
        dashboard.wait_for(shows(WINNER_SKILL, winner, "+0.03"))
        dashboard.wait_for(shows(LOSER_SKILL, loser, "-0.05"))

    assert {each["id"]: each["stage"] for each in run("strategies", "list")} == {
        winner: "live_graduated",
        loser: "archived",
    }
    assert [(each["skill_name"], each["confidence_delta"]) for each in run("outcomes", "list")] == [
        (LOSER_SKILL, -0.05),
        (WINNER_SKILL, 0.03),
    ]
    for name, confidence, change in ((WINNER_SKILL, 0.63, "+0.03"), (LOSER_SKILL, 0.55, "-0.05")):
        assert read_skill(name, files[name].read_text()).skill.confidence == confidence
        newest = run("skills", "history", name)[0]
        assert (newest["version"], change in newest["change_summary"]) == (2, True)
        assert any(line.startswith("+") and str(confidence) in line for line in newest["diff"].splitlines())
    assert [task["strategy_id"] for task in run("tasks", "list", "--filter", "type:post_mortem")] == [loser]
    assert "neighbouring settings" in run("lessons", "search", "macd")[0]["situation_pattern"]
