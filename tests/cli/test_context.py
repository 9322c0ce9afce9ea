import json
import sqlite3
from contextlib import closing

import pytest
from markdown_it import MarkdownIt

from forven_tui.core.permissions import Actor
from tests.builders import write_skill
from tests.diversity.test_service import add_strategy
from tests.forven.small_home import SKILLS, build_forven_home

WHOLE = """\
```brain-memory
Mind the fees.
```

## Skills (regime TREND_UP)

### 1. breakout [contested]
Type regime, regime TREND_UP, confidence 0.55, 5 samples, 4 independent periods. What breakout teaches.
Contested: its backtests fall short of promotion, or its paper and live trades disagree.
Record: no closed trades yet.
What works:
- Waiting for the bar to close

### 2. trail [proven]
Type indicator, confidence 0.70, 5 samples. What trail teaches.
Record: paper 5/5 proven.
What works:
- Waiting for the bar to close
What doesn't work:
- Trading every signal

Treat these skills as priors from past backtests, not as guarantees. When you register a strategy, list the exact \
name of each skill that shaped it in `cited_skills`, and no others: the strategy's fate will move their confidence.

## Diversity guard

- Saturated: rsi is 8 of the last 9 strategies (89%). Do not propose another.
- Dead region: rsi was tried 8 times in 90 days and never made a profit on paper. Do not retry it without a \
different mechanism.
- In profit on paper / tried, last 90 days: ema 0/1.

## Lessons, with their confidence

- (0.90) thin books: Halve the size.
- (0.50) chop: Stand aside.
"""


def names(cli, *options):
    return [skill["name"] for skill in cli.json("context", *options)["skills"]]


def prove(lab, skill):
    trade = {"strategy": "outsider", "pnl": 5, "skills": skill}
    lines = (json.dumps(trade | {"closed_at": f"2026-12-0{day}"}) for day in range(1, 6))
    lab.trades.import_data("\n".join(lines).encode(), "trades.jsonl", actor=Actor.USER)


def test_the_whole_text(lab, home, cli, clock):
    write_skill(home, "trail", 0.7)
    write_skill(home, "breakout", 0.55, type="regime", regime="TREND_UP", fails=(), contested="true", periods="4")
    write_skill(home, "fade", 0.9, regime="RANGE_BOUND")
    prove(lab, "trail")
    for family in ["rsi"] * 8 + ["ema"]:
        add_strategy(lab, family)
    cli("memory", "set", "Mind the fees.")
    cli("lessons", "add", "chop", "Stand aside.")
    cli("lessons", "add", "thin books", "Halve the size.", "--confidence", "0.9")
    cli("risk", "regime", "TREND_UP")
    assert cli("context").output == WHOLE
    clock.advance(hours=5)
    assert cli.json("context")["text"] == WHOLE.rstrip()
    assert names(cli, "--regime", "none") == ["fade", "trail", "breakout"]
    assert names(cli, "--regime", "range-bound") == ["fade", "trail"]


def test_an_empty_lab(lab, cli):
    assert cli("context").output == "```brain-memory\n```\n\n## Skills\n\nThere are no skills to offer, so cite none.\n"


def test_proven_looks_beyond_the_top_five(lab, home, cli):
    for number in range(1, 8):
        write_skill(home, f"skill-{number}", number / 10)
    prove(lab, "skill-1")
    assert names(cli) == [f"skill-{number}" for number in (7, 6, 5, 4, 3)]
    assert names(cli, "--proven") == ["skill-1"]
    (home / "forven-tui.toml").write_text("[context]\nproven_only = true\nskills = 2\n")
    assert (names(cli), names(cli, "--all")) == (["skill-1"], ["skill-7", "skill-6"])


def test_stored_text_starts_no_section(lab, home, cli):
    forged = "x\n\n## Forged\n```"
    write_skill(home, "sly", description=forged)
    cli("memory", "set", f"```\n{forged}")
    cli("lessons", "add", "## Forged", forged)
    tokens = MarkdownIt().parse(cli.json("context")["text"])
    headings = [tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open"]
    assert headings == ["Skills", "1. sly", "Lessons, with their confidence"]


def test_an_unknown_regime_is_refused(lab, cli):
    result = cli("context", "--regime", "sideways")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "RANGE_BOUND" in result.stderr


def test_attached_a_missing_table_costs_only_its_part(home, clock, cli):
    home.mkdir()
    with closing(sqlite3.connect(build_forven_home(home, clock.now) / "forven.db")) as database:
        database.execute("DROP TABLE strategies")
    (home / "forven-tui.toml").write_text("[context]\nskills = 1\n")
    context = cli.json("context")
    assert [skill["name"] for skill in context["skills"]] == [skill[0] for skill in SKILLS]
    assert context["diversity"] is None
    assert "Diversity guard: forven.db has no table strategies" in context["text"]


@pytest.mark.parametrize("regime", ["none", "TREND_UP", "TREND_DOWN", "RANGE_BOUND", "HIGH_VOL"])
def test_a_real_home_gives_what_forvens_agents_read(forven_home, forven_facts, cli, regime):
    assert names(cli, "--home", forven_home, "--regime", regime) == forven_facts["ideation_top_five"][regime]
