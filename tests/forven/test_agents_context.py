"""In a Forven home we say only what Forven's agents are given."""

import pytest

from forven_tui.diversity.forven_rules import forven_family
from tests.forven.small_home import MEMORY, SKILLS


def test_the_context_holds_no_memory_lessons_or_records(cli, small_home):
    cli("lessons", "add", "thin books", "Wait a bar.")
    context = cli.json("context")
    assert (context["memory"], context["lessons"], context["warnings"]) == (None, [], [])
    assert [(each["name"], each["records"], each["proven"]) for each in context["skills"]] == [
        (name, None, None) for name, *_ in SKILLS
    ]
    for absent in (*MEMORY.splitlines(), "brain-memory", "Wait a bar.", "Record:", "[proven]", "cited_skills"):
        assert absent not in context["text"]
    assert "No family is saturated or dead." in context["text"]


def test_a_list_of_proven_skills_says_that_it_is_not_forvens(cli, small_home):
    assert "whether they are proven or not" in cli("context", "--proven").output


def test_a_file_that_forven_chokes_on_is_named(cli, small_home):
    path = small_home / "quant-skills" / SKILLS[2][0] / "SKILL.md"
    path.write_text(path.read_text().replace("'25'", "'25.0'"))
    [warning] = cli.json("context")["warnings"]
    assert warning.startswith(f"Skills: Forven's agents are given none, because of {SKILLS[2][0]}.")


def test_the_guard_is_forvens_whatever_our_settings(cli, forven):
    (forven.home / "forven-tui.toml").write_text("[diversity]\nsoft_share = 0.9\nhard_share = 0.9\n")
    forven.sql("UPDATE strategies SET notes = 'Add an RSI filter' WHERE id = 'S00003'")
    forven.sql("UPDATE strategies SET stage = 'archived' WHERE id = 'S00003'")
    [rsi] = cli.json("context")["diversity"]["saturated"]
    assert (rsi["family"], rsi["recent"], rsi["attempts"], rsi["survivors"]) == ("rsi", 2, 2, 1)


def test_the_guard_equals_forvens_own(attached, forven_facts):
    report, theirs = attached.context.build().diversity, forven_facts["diversity_guard"]
    assert {each.family: each.recent for each in report.families} == theirs["recent"]["counts"]
    outcomes = {each.family: {"attempts": each.attempts, "survivors": each.survivors} for each in report.families}
    assert outcomes == theirs["outcomes_90d"]
    assert [each.family for each in report.dead] == theirs["dead_families"]


@pytest.mark.parametrize(
    ("text", "family"),
    [
        ("ETH-DONCHIAN-S1 uses RSI_14", "rsi"),
        ('ichimoku {"funding_applied": true}', "funding"),
        ("Mean/Reversion", "bollinger"),
        ("bb_width", "bollinger"),
        ("cross-asset", "cross_asset"),
        ("reversion schema orbit abb_x rsi14", ""),
    ],
)
def test_forvens_families(text, family):
    assert forven_family(text) == family


def test_saving_the_memory_promises_no_agent(cli, forven):
    assert "its task agents are not given it" in cli("memory", "add", "Go slow.").output


def test_the_cache_rate_says_which_runs_it_counts(cli, small_home):
    assert "Only brain runs from Forven's command line count." in cli("brain", "status").output
