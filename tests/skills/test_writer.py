from dataclasses import replace

import pytest

from forven_tui.core import journal
from forven_tui.core.errors import ConflictError, InvalidInputError, NotFoundError
from forven_tui.hypotheses.rules import Hypothesis
from forven_tui.hypotheses.store import HypothesisWriter
from forven_tui.lab.doctor import problems_of
from forven_tui.skills.rules import Skill
from forven_tui.skills.writer import SkillWriter
from tests.builders import write_hypothesis, write_skill


@pytest.fixture
def write(lab):
    def run(work, kind=SkillWriter):
        with lab.store.write() as tx:
            return work(kind(tx))

    return run


def win(strategy="S1", delta=0.03):
    return lambda writer: writer.record_outcome("a", strategy, "positive", delta, "transition_stage:live_graduated")


def test_a_new_skill_has_its_file_evidence_history_and_row(lab, write):
    write(
        lambda writer: writer.save(Skill("a", "Works.", confidence=0.7), "Promoted.", "learning", evidence=[{"x": 1}])
    )
    detail = lab.skills.detail("a")
    assert (detail.row.version, detail.row.confidence, detail.evidence) == (1, 0.7, ({"x": 1},))
    assert "+description: Works." in detail.history[0].diff
    assert not lab.skills.refresh()


def test_an_edit_not_yet_seen_becomes_a_version_before_it_is_written_over(lab, home, write):
    path = write_skill(home, "a", 0.5)
    lab.skills.refresh()
    path.write_text(path.read_text().replace("'0.5'", "'0.6'") + "\n## Mine\nA thought.\n")
    event = write(win())
    assert (event.confidence_before, event.confidence_after) == (0.6, 0.63)
    assert [(each.version, each.created_by) for each in lab.skills.history("a")] == [
        (3, "skill_outcomes"),
        (2, "editor"),
        (1, "editor"),
    ]
    assert "A thought." in path.read_text()
    assert "version: 3" in path.read_text()


def test_an_outcome_counts_once_and_stops_at_the_edge(lab, home, write):
    write_skill(home, "a", 0.99)
    assert write(win()).confidence_delta == 0.01
    assert write(win()) is None
    assert write(lambda writer: writer.outcome_sum("a")) == 0.01
    assert lab.skills.row("a").confidence == 1


def test_a_failed_transaction_changes_no_file(lab, home, write):
    before = write_skill(home, "a").read_bytes()
    with pytest.raises(ZeroDivisionError):
        write(lambda writer: (win()(writer), writer.archive("a", "test", "ui"), 1 / 0))
    assert (home / "quant-skills/a/SKILL.md").read_bytes() == before
    assert lab.outcomes.for_skill("a") == []


def test_an_unreadable_file_is_never_written_over(home, write):
    path = write_skill(home, "a")
    path.write_text("---\nhalf")
    with pytest.raises(InvalidInputError, match="cut off"):
        write(lambda writer: writer.save(Skill("a"), "New.", "learning"))
    assert path.read_text() == "---\nhalf"


def test_broken_evidence_is_set_aside(home, write):
    references = write_skill(home, "a").parent / "references"
    (references / "evidence.json").write_text("[{mine")
    write(lambda writer: writer.save(writer.read("a"), "More.", "learning", evidence=[]))
    assert (references / "evidence.json.set-aside-1").read_text() == "[{mine"


def test_an_edit_that_races_a_commit_stays_and_our_text_is_set_aside(lab, home):
    path = write_skill(home, "a")
    with lab.store.write() as tx:
        win()(SkillWriter(tx))
        path.write_text(typed := path.read_text() + "typed meanwhile")
    assert path.read_text() == typed
    assert "'0.63'" in path.with_name("SKILL.md.set-aside-1").read_text()
    assert [problem.path for problem in problems_of(lab)] == [f"{path}.set-aside-1"]
    lab.outcomes.close("a", "S2", "positive", 0.03, "test")
    assert (lab.skills.row("a").confidence, "typed meanwhile" in path.read_text()) == (0.66, True)


def test_files_that_a_crash_left_behind_are_written_by_the_next_process(lab, home, write, monkeypatch, cli):
    path = write_skill(home, "a", 0.5)
    with monkeypatch.context() as crash:
        crash.setattr(journal, "carry_out", lambda *_: None)
        write(win())
    assert "'0.5'" in path.read_text()
    assert cli.json("skills", "show", "a")["confidence"] == 0.53
    assert "'0.53'" in path.read_text()


def test_an_archive_never_replaces_another_and_versions_go_on(lab, home, write):
    for description in ("First.", "Second."):
        write(lambda writer, text=description: writer.save(Skill("a", text), "New.", "ui"))
        (home / "quant-skills/a/notes.txt").write_text(description)
        write(lambda writer: writer.archive("a", "test", "ui"))
    assert [(row.name, row.description) for row in lab.skills.archived.rows()] == [("a", "First."), ("a--2", "Second.")]
    assert write(lambda writer: writer.restore("a--2", "ui")) == "a"
    assert (home / "quant-skills/a/notes.txt").read_text() == "Second."
    with pytest.raises(ConflictError):
        write(lambda writer: writer.restore("a", "ui"))
    assert not lab.skills.refresh()
    assert [each.version for each in lab.skills.history("a")] == [5, 4, 3, 2, 1]


def test_the_newest_archived_is_the_last_put_away_whichever_was_restored(lab, write):
    for description in ("First.", "Second."):
        write(lambda writer, text=description: writer.save(Skill("a", text), "New.", "ui"))
        write(lambda writer: writer.archive("a", "test", "ui"))
    write(lambda writer: writer.restore("a", "ui"))
    assert write(lambda writer: writer.newest_archived("a")) == "a--2"
    assert write(lambda writer: (writer.archive("a", "test", "ui"), writer.newest_archived("a"))) == ("a--3", "a--3")


@pytest.mark.parametrize("name", ["../outside", "_hypotheses", "", ".", "a/b", "a\0", "x" * 300])
def test_a_name_is_never_a_path(home, write, name):
    write_skill(home, "../outside")
    assert write(lambda writer: writer.read(name)) is None
    for work in (lambda writer: writer.archive(name, "test", "ui"), lambda writer: writer.restore(name, "ui")):
        with pytest.raises(NotFoundError):
            write(work)
    with pytest.raises(InvalidInputError):
        write(lambda writer: writer.save(Skill(name), "New.", "ui"))


def test_hypothesis_ids_are_never_reused(home, write):
    write_hypothesis(home, "h-007", "by-hand")
    assert write(lambda writer: (writer.remove("h-007"), writer.new_id())[1], HypothesisWriter) == "h-008"
    write(lambda writer: writer.write(Hypothesis("h-008", "p")), HypothesisWriter)
    assert write(lambda writer: (writer.remove("h-008"), writer.new_id())[1], HypothesisWriter) == "h-009"


def test_a_hypothesis_keeps_keys_that_a_person_added(lab, home, write):
    write_hypothesis(home, "h-001", "p", note={"by": "desk"})
    write(lambda writer: writer.write(replace(writer.for_pattern("p"), count=2)), HypothesisWriter)
    assert (lab.hypotheses.get("h-001").count, lab.hypotheses.get("h-001").extra) == (2, {"note": {"by": "desk"}})
