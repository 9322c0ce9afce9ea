import os
import shutil

import pytest

from forven_tui.core.errors import ConflictError, ForbiddenError, InvalidInputError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from tests.builders import write_hypothesis, write_skill


def names(lab, text="", **query):
    return [row.name for row in lab.skills.listing.rows(Query(text, **query))]


@pytest.fixture
def some(lab, home):
    write_skill(home, "up", 0.6, regime="TREND_UP", type="regime")
    write_skill(home, "down", 0.9, regime="TREND_DOWN", works=["Größe [/USDT] 100%"])
    write_skill(home, "any-b", 0.7, sample_size=30)
    write_skill(home, "any-a", 0.7, contested="true")
    write_skill(home, "broken").write_text("---\n")
    lab.skills.refresh()
    return lab


def test_skills_rank_by_confidence_then_name_and_unreadable_ones_come_last(some):
    assert names(some) == ["down", "any-a", "any-b", "up", "broken"]
    assert names(some, sort="samples")[0] == "any-b"
    assert some.skills.totals() == (4, 1, 0, pytest.approx(0.725), 45)
    assert some.skills.count() == 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("conf>=0.7 -down", ["any-a", "any-b"]),
        ("regime:trend_up,trend_down", ["down", "up"]),
        ("GRÖSSE", ["down"]),
        ("100% [/usdt]", ["down"]),
        ("is:contested", ["any-a"]),
        ("is:unreadable", ["broken"]),
        ("-is:read", ["broken"]),
        ("'; DROP TABLE skill_index --", []),
    ],
)
def test_filters(some, text, expected):
    assert names(some, text) == expected


@pytest.mark.parametrize("reverse", [False, True])
def test_every_order_pages_without_gaps_or_repeats(some, reverse):
    listing = some.skills.listing
    for sort in listing.sorts:
        query, found, start = Query(sort=sort, reverse=reverse), [], None
        while page := listing.page(query, start=start, limit=2).entries:
            found += page
            start = page[-1].place
        assert [entry.key for entry in found] == names(some, sort=sort, reverse=reverse)
        assert [listing.position(query, entry.place) for entry in found] == [0, 1, 2, 3, 4]


def test_agents_read_the_regimes_skills_then_those_with_none(some):
    assert [skill.name for skill in some.skills.top("trend_up")] == ["up", "any-a", "any-b"]
    assert [skill.name for skill in some.skills.top(None, limit=2)] == ["down", "any-a"]
    assert [skill.name for skill in some.skills.best("TREND_UP", None, 0.65, 5)] == ["any-a", "any-b"]


def test_an_edit_is_a_version_and_the_file_is_left_alone(lab, home, clock):
    path = write_skill(home, "a", 0.5, version=4)
    lab.skills.refresh()
    clock.advance(days=40)
    edited = write_skill(home, "a", 0.6, version=4).read_bytes()
    assert lab.skills.refresh()
    row = next(lab.skills.listing.rows())
    assert (row.version, row.trend.points, row.trend.change) == (5, (0.5, 0.6), 0.1)
    assert "-    confidence: '0.5'\n+    confidence: '0.6'" in lab.skills.history("a")[0].diff
    assert path.read_bytes() == edited
    clock.advance(days=31)
    assert next(lab.skills.listing.rows()).trend.change == 0


def test_an_edit_that_keeps_size_and_time_is_seen(lab, home):
    before = write_skill(home, "a", 0.5).stat()
    lab.skills.refresh()
    os.utime(write_skill(home, "a", 0.6), ns=(before.st_atime_ns, before.st_mtime_ns))
    lab.skills.refresh()
    assert lab.skills.row("a").confidence == 0.6


def test_the_index_can_be_rebuilt_without_new_versions(lab, home):
    for confidence in (0.5, 0.6):
        write_skill(home, "a", confidence)
        lab.skills.refresh()
    before = lab.skills.row("a")
    with lab.store.write() as tx:
        tx.db.execute_sql("DELETE FROM skill_index")
    lab.skills.refresh()
    assert (lab.skills.row("a"), len(lab.skills.history("a"))) == (before, 2)


def test_only_folders_with_a_skill_file_are_skills(lab, home, tmp_path):
    root = home / "quant-skills"
    (root / "linked").symlink_to(write_skill(tmp_path / "elsewhere", "real").parent)
    write_skill(home, "_drafts")
    write_skill(home, "gone")
    (root / "empty").mkdir()
    (root / "README.md").write_text("Notes")
    (root / "piped").mkdir()
    os.mkfifo(root / "piped" / "SKILL.md")
    os.mkdir(os.fsencode(root) + b"/caf\xe9")
    lab.skills.refresh()
    shutil.rmtree(root / "gone")
    lab.skills.refresh()
    assert names(lab) == ["linked"]


def test_saving_text_needs_the_revision_seen_and_a_readable_result(some, home):
    text, revision = some.skills.text("up")
    with pytest.raises(InvalidInputError, match="not a number"):
        some.skills.save_text("up", text.replace("'0.6'", "high"), revision, Actor.UI)
    with pytest.raises(ForbiddenError):
        some.skills.save_text("up", text, revision, Actor.AGENT)
    assert some.skills.save_text("up", text + "\nMine.\n", revision, Actor.UI).version == 2
    with pytest.raises(ConflictError):
        some.skills.save_text("up", text, revision, Actor.UI)
    assert "Mine." in (home / "quant-skills/up/SKILL.md").read_text()


def test_an_unreadable_file_can_be_mended_or_archived(some, home):
    some.skills.archive("broken", Actor.UI)
    some.skills.restore("broken", Actor.UI)
    text, revision = some.skills.text("broken")
    some.skills.save_text("broken", text + "description: Mended.\n---\n", revision, Actor.UI)
    assert some.skills.row("broken").description == "Mended."


def test_hypotheses_come_nearest_to_promotion_first(lab, home):
    write_hypothesis(home, "h-001", "one", 1)
    write_hypothesis(home, "h-002", "two", 2, last_supported_at="2026-12-24T08:12:26+00:00")
    write_hypothesis(home, "h-003", "list").write_text("[]")
    lab.skills.refresh()
    two, one, broken = lab.hypotheses.listing.rows()
    assert (two.id, one.id, broken.problem) == ("h-002", "h-001", "it is not a JSON object")
    assert [lab.hypotheses.days_left(each) for each in (two, one, broken)] == [89, 66, None]
    assert [each.id for each in lab.hypotheses.backtests(two)] == ["B1", "B2"]


def test_declining_skills_are_those_with_a_recent_net_loss(some, clock):
    some.outcomes.close("up", "S0", "negative", -0.05, "transition_stage:archived")
    clock.advance(days=8)
    for skill, strategy, delta in (("down", "S1", -0.05), ("down", "S2", 0.03), ("any-a", "S2", 0.03)):
        some.outcomes.close(
            skill, strategy, "negative" if delta < 0 else "positive", delta, "transition_stage:archived"
        )
    assert some.outcomes.declining() == [("down", -0.02, 2, clock.now, 0.88, 3)]
    assert [each.skill_name for each in some.outcomes.listing.rows(Query("is:negative"))] == ["down", "up"]
