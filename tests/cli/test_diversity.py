from tests.diversity.test_service import add_strategy


def test_a_lab_without_strategies(lab, cli):
    assert cli.json("diversity")["families"] == []
    assert "No strategies yet" in cli("diversity").output


def test_the_table_warns_in_words(lab, cli):
    for _ in range(8):
        add_strategy(lab, "rsi")
    add_strategy(lab, "ema", paper=(3,))
    rows = [line.split() for line in cli("diversity").output.splitlines()]
    assert rows[1:3] == [["rsi", "89%", "8", "0", "dead,", "heavily", "saturated"], ["ema", "11%", "1", "1"]]


def test_a_real_home_gives_forvens_figures(forven_home, forven_facts, cli):
    report = cli.json("diversity", "--home", forven_home)
    expected = forven_facts["computed_by_query"]["diversity_guard_later_rule"]
    tallies = expected["outcomes_90d"]
    # Forven files its one Ichimoku strategy under funding, because that word is in its metrics.
    tallies |= {"ichimoku": tallies["funding"], "funding": {"attempts": 0, "survivors": 0}}
    assert {
        each["family"]: {key: each[key] for key in ("attempts", "survivors")} for each in report["families"]
    } == tallies
    assert [each["family"] for each in report["dead"]] == expected["dead_families"]
    assert [(each["family"], each["recent"], each["share"], each["saturation"]) for each in report["saturated"]] == [
        (each["family"], each["count"], each["share"], each["severity"])
        for each in forven_facts["diversity_guard"]["saturated"]
    ]
