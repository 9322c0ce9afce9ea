"""Skills, hypotheses and outcomes of a home that Forven wrote, against the figures of Forven's own functions."""

from collections import Counter

import pytest

from forven_tui.core.errors import UnavailableError
from forven_tui.core.permissions import Actor
from forven_tui.lab.doctor import problems_of
from forven_tui.lab.lab import open_lab
from tests.builders import write_skill


@pytest.fixture
def read(attached):
    attached.skills.refresh()
    return attached


def test_skills_equal_the_facts(read, forven_facts):
    for expected in forven_facts["skills"]:
        detail = read.skills.detail(expected["name"])
        found = vars(detail.skill) | {
            "regime": detail.skill.regime or "",
            "what_works": list(detail.skill.what_works),
            "what_doesnt_work": list(detail.skill.what_doesnt_work),
            "evidence_count": len(detail.evidence),
            "history_rows": detail.history_count,
        }
        assert {key: found[key] for key in expected} == expected
    totals, stats = read.skills.totals(), forven_facts["stats"]
    assert (totals.skills, totals.archived) == (stats["total_skills"], stats["total_archived"])
    assert (round(totals.mean_confidence, 3), totals.samples) == (stats["avg_confidence"], stats["total_evidence"])
    assert [row.name for row in read.skills.archived.rows()] == forven_facts["archived_skills"]


def test_the_top_five_are_forvens(read, forven_facts):
    for regime, expected in forven_facts["ideation_top_five"].items():
        assert [skill.name for skill in read.skills.top(None if regime == "none" else regime)] == expected


def test_every_confidence_is_explained_in_full(read):
    for row in read.skills.listing.rows():
        for why in (read.skills.detail(row.name).why, read.skills.detail_of(row, 2).why):
            assert sum(line.amount or 0 for line in why) == pytest.approx(row.confidence)
            assert [line for line in why if "unexplained" in line.text] == [], row.name


def test_a_confidence_set_by_hand_shows_as_unexplained(read, forven_home):
    path = forven_home / "quant-skills/regime-trend-up-donchian/SKILL.md"
    path.write_text(path.read_text().replace("0.7785", "0.8785"))
    read.skills.refresh()
    assert read.skills.detail("regime-trend-up-donchian").why[-1] == (0.1, "unexplained by Forven's records")


def test_outcomes_equal_the_facts_newest_first(read, forven_facts):
    events = list(read.outcomes.listing.rows())
    assert [each.created_at for each in events] == sorted((each.created_at for each in events), reverse=True)
    expected = {(name, kind): n for name, kinds in forven_facts["outcome_counts"].items() for kind, n in kinds.items()}
    assert Counter((each.skill_name, each.outcome) for each in events) == +Counter(expected)


def test_hypotheses_equal_the_facts(read, forven_facts):
    found = read.hypotheses.all()
    assert [(each.id, each.pattern, list(each.backtest_ids), each.count) for each in found] == [
        (each["id"], each["pattern"], each["backtest_ids"], each["count"]) for each in forven_facts["hypotheses"]
    ]
    due = [each.id for each in found if read.hypotheses.days_left(each) == 0]
    assert due == forven_facts["consolidation_would"]["prune"]


def test_a_skill_that_forven_skips_is_not_among_those_agents_read(read, forven_home):
    path = write_skill(forven_home, "marked", 0.99)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())
    read.skills.refresh()
    row = read.skills.row("marked")
    assert (row.confidence, row.read_by_agents) == (0.99, False)
    assert [problem.message for problem in problems_of(read)] == [row.warning]


def test_skills_cannot_be_changed(read):
    with pytest.raises(UnavailableError):
        read.skills.archive("params-macd-windows", Actor.UI)


def test_skills_still_show_when_forvens_database_is_corrupt(forven_home, clock):
    (forven_home / "forven.db").write_bytes(b"not a database" * 100)
    with open_lab(forven_home, clock=clock) as lab:
        lab.skills.refresh()
        assert len(list(lab.skills.listing.rows())) == 12
        assert "corrupt" in lab.skills.detail("params-macd-windows").database_problem
        status = lab.status.read()
        assert (status.kill_switch, status.pending_approvals) == (None, None)
        assert "corrupt" in status.notices[0]
