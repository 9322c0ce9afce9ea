from tests.builders import write_hypothesis, write_skill


def test_it_previews_unless_told_to_go_ahead(cli, lab):
    write_skill(lab.home, "low", 0.1, sample_size=30)
    write_hypothesis(lab.home, "h-001", "[bold]gap", created_at="2026-01-01T00:00:00+00:00")
    assert cli("consolidate").stdout.splitlines() == [
        "Consolidation would archive 1 skill, prune 1 hypothesis.",
        "ACTION   SUBJECT          WHY",
        "archive  low              confidence 0.1 with 30 samples",
        "prune    h-001 [bold]gap  no new support for 358 days",
        "",
        "Nothing was changed. To go ahead: forven-tui consolidate --yes",
    ]
    for options, applied in (((), False), (("--yes",), True)):
        reply = cli.json("consolidate", *options)
        assert (reply["archived"], reply["pruned"], reply["applied"]) == (["low"], ["h-001"], applied)
    assert cli("consolidate").stdout == "Nothing to archive, prune or re-age.\n"


def test_the_history_says_what_was_done(cli, lab):
    assert cli.json("consolidate", "--history") == []
    write_skill(lab.home, "low", 0.1, sample_size=30)
    cli("consolidate", "--yes")
    assert [(each["created_by"], each["archived"]) for each in cli.json("consolidate", "--history")] == [
        ("user", ["low"])
    ]
    assert "archived 1 skill" in cli("consolidate", "--history").stdout
    assert cli("consolidate", "--history", "--yes").exit_code == 2


def test_it_creates_no_lab(cli, home):
    result = cli("consolidate", "--yes")
    assert (result.exit_code, home.exists()) == (1, False)
    assert "No lab" in result.stderr
