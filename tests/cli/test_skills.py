import pytest

from tests.builders import write_hypothesis, write_skill

HOSTILE = "[/USDT] \x1b]0;title\x07 日本 📈"


@pytest.fixture
def two(home):
    write_skill(home, "low", 0.4, description=HOSTILE)
    write_skill(home, "high", 0.8, evidence=[{"sharpe": float("nan")}])
    write_skill(home, "cut").write_text("---\nname: cut")


def test_list_ranks_and_puts_the_unreadable_last(cli, two):
    rows = cli.json("skills", "list")
    assert [(row["name"], row["confidence"]) for row in rows] == [("high", 0.8), ("low", 0.4), ("cut", None)]
    assert (rows[1]["description"], rows[1]["problem"]) == (HOSTILE, None)
    assert "cut off" in rows[2]["problem"]
    assert [row["name"] for row in cli.json("skills", "list", "--filter", "conf<0.5")] == ["low"]
    assert "unreadable" in cli("skills", "list").stdout


def test_show_gives_strict_json_and_harmless_text(cli, two):
    shown = cli.json("skills", "show", "high")
    assert (shown["evidence"], shown["what_works"]) == ([{"sharpe": None}], ["Waiting for the bar to close"])
    assert sum(line["amount"] or 0 for line in shown["why"]) == pytest.approx(0.8)
    text = cli("skills", "show", "low").stdout
    assert "[/USDT]" in text
    assert "\x1b" not in text


def test_archive_and_restore_show_in_history(cli, two):
    assert cli.json("skills", "archive", "low") == {"archived": "low"}
    assert [row["name"] for row in cli.json("skills", "list", "--archived")] == ["low"]
    assert cli.json("skills", "restore", "low") == {"restored": "low"}
    history = cli.json("skills", "history", "low")
    assert [each["version"] for each in history] == [3, 2, 1]
    assert history[0]["change_summary"] == "Restored from the archive."
    assert cli.json("skills", "history", "low", "--limit", 10**25) == history


def test_a_hypothesis_is_promoted_or_dismissed(cli, home):
    write_hypothesis(home, "h-001", "failure-thin-books", 2)
    write_hypothesis(home, "h-002", "weekend-gaps")
    assert [row["count"] for row in cli.json("hypotheses", "list")] == [2, 1]
    assert "2 of 3" in cli("hypotheses", "list").stdout
    assert cli.json("hypotheses", "promote", "h-001")["skill_name"] == "failure-thin-books"
    assert cli.json("hypotheses", "dismiss", "H-002") == {"dismissed": "h-002"}
    assert cli.json("hypotheses", "list") == []
    assert [row["type"] for row in cli.json("skills", "list")] == ["failure"]


def test_outcomes_are_listed_newest_first_and_by_skill(cli, lab, two):
    lab.outcomes.close("low", "S1", "negative", -0.05, "transition_stage:archived")
    lab.outcomes.close("high", "S2", "positive", 0.03, "transition_stage:live_graduated")
    assert [row["confidence_after"] for row in cli.json("outcomes", "list")] == [0.83, 0.35]
    assert [row["strategy_id"] for row in cli.json("outcomes", "list", "--skill", "low")] == ["S1"]
    assert [row["skill_name"] for row in cli.json("outcomes", "declining")] == ["low"]
    assert "0.80 -> 0.83  S2 went live" in cli("outcomes", "list").stdout


@pytest.mark.parametrize(
    "words",
    [
        "skills show nothing",
        "skills history nothing",
        "skills archive ../high",
        "skills restore high",
        "skills list --filter conf>high",
        "skills list --sort luck",
        "hypotheses promote ../high/references/evidence",
    ],
)
def test_a_refusal_exits_1_and_prints_only_its_cause(cli, two, words):
    result = cli(*words.split(), "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: ")


def test_doctor_names_each_file(cli, home, two):
    write_hypothesis(home, "h-001", "p").write_text("{")
    (home / "quant-skills/low/references/evidence.json").write_text("null")
    found = cli.json("doctor", exit_code=1)
    assert found["mode"] == "standalone"
    assert [each["path"].removeprefix(f"{home}/quant-skills/") for each in found["problems"]] == [
        "low/references/evidence.json",
        "cut/SKILL.md",
        "_hypotheses/h-001.json",
    ]
