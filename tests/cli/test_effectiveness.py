import pytest

from tests.builders import write_skill
from tests.trades.files import trade


@pytest.fixture
def traded(lab, home):
    write_skill(home, "good", type="combo")
    write_skill(home, "poor", 0.9)
    trade(lab, "a", "LWWWWWW", "good", domain="Spot")
    trade(lab, "b", "WLLLLL", "poor")


def test_records_are_current_without_a_dashboard(cli, lab, traded):
    good, poor = cli.json("effectiveness")
    promised = {"skill": "good", "type": "combo", "domain": "Spot", "applied": 7, "successes": 6, "proven": True}
    promised |= {"consecutive_failures": 0, "strategies": 1, "lift": None, "verdict": "unknown"}
    assert good.items() >= promised.items()
    assert (good["rate"], good["wilson"], good["weighted_rate"]) == pytest.approx((6 / 7, 0.5477, 0.8710), abs=1e-4)
    assert (poor["underperforming"], poor["consecutive_failures"]) == (True, 5)
    trade(lab, "c", "W", "poor")
    assert cli.json("effectiveness")[1]["applied"] == 7


@pytest.mark.parametrize(
    ("options", "skills"),
    [
        (["--proven"], ["good"]),
        (["--underperforming"], ["poor"]),
        (["--domain", "SPOT"], ["good"]),
        (["--domain", "paper", "--proven"], []),
        (["--filter", "rate<0.5"], ["poor"]),
        (["--filter", "type:combo"], ["good"]),
        (["--sort", "rate", "--reverse", "--limit", "1"], ["poor"]),
    ],
)
def test_selecting(cli, traded, options, skills):
    assert [each["skill"] for each in cli.json("effectiveness", *options)] == skills


def test_for_people(cli, lab, traded):
    assert (
        " ".join(cli("effectiveness").stdout.splitlines()[1].split())
        == "good combo Spot 6/7 86% 55% 87% proven - unknown"
    )
    assert "All 6 trades are from one strategy." in cli("effectiveness", "--explain").stdout
    assert "records in: Spot, paper" in cli("effectiveness", "--domain", "perps").stdout


def test_a_lab_without_trades_says_how_records_come_about(cli, lab):
    assert (cli.json("effectiveness"), "No records yet" in cli("effectiveness").stdout) == ([], True)


def test_records_reach_the_other_commands(cli, traded):
    assert [each["name"] for each in cli.json("context", "--proven")["skills"]] == ["good"]
    assert "poor" in cli("consolidate").stdout
    assert [each["name"] for each in cli.json("skills", "list", "--filter", "is:failing")] == ["poor"]


def test_simulating_needs_no_lab(cli, home):
    result = cli.json("effectiveness", "--simulate", "--labs", 5, "--cited", "1-2", "--good-share", 0)
    defaults = {"trades": 500, "skills": 20, "domains": 4, "base_rate": 0.45, "edge": 0.15}
    assert result["scenario"].items() >= (defaults | {"cited": [1, 2]}).items()
    for verdict in (result["proven"], result["lift"]):
        assert verdict["accuracy"] == pytest.approx(1 - verdict["false_positive_rate"])
    assert "Accuracy" in cli("effectiveness", "--simulate", "--labs", 1).stdout
    assert not home.exists()


def test_simulating_uses_the_labs_rules(cli, lab, home):
    (home / "forven-tui.toml").write_text("[effectiveness]\nmin_applications = 1000\n")
    assert cli.json("effectiveness", "--simulate", "--labs", 2)["proven"]["found_rate"] == 0


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--trades", 5], 2, "--trades needs --simulate"),
        (["--simulate", "--proven"], 2, "--proven does not go with --simulate"),
        (["--simulate", "--cited", "many"], 2, "range like 1-3"),
        (["--simulate", "--base-rate", 45], 1, "fraction from 0 to 1"),
    ],
)
def test_wrong_options(cli, options, status, message):
    result = cli("effectiveness", *options)
    assert (result.exit_code, message in result.stderr) == (status, True)
