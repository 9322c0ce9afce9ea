"""Exports, checked by the reference validator of the Agent Skills specification."""

import json
import re
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from skills_ref import read_properties, validate

from forven_tui.skills.export import portable_text
from forven_tui.skills.rules import Skill
from tests.builders import write_skill
from tests.forven.small_home import build_forven_home


@pytest.fixture
def out(tmp_path):
    return tmp_path / "agent" / "skills"


def test_a_skill_that_fails_the_specification_passes_once_exported(lab, cli, out):
    path = write_skill(lab.home, "rsi-dip", 0.7143, regime="TREND_UP", version=3, evidence=[{"sharpe": 1.2}])
    path.write_text(path.read_text() + "\n---\n\n## My notes\nKept.\n")
    assert validate(path.parent)
    assert cli.json("skills", "export", out)["exported"] == ["rsi-dip"]
    assert validate(out / "rsi-dip") == []
    properties = read_properties(out / "rsi-dip")
    assert properties.description.startswith("What rsi-dip teaches. Use when")
    assert (properties.metadata["confidence"], properties.metadata["version"]) == ("0.7143", "3")
    text = (out / "rsi-dip" / "SKILL.md").read_text()
    assert "cites it as `rsi-dip`.\n\n## What Works\n- Waiting for the bar to close" in text
    assert text.endswith("---\n\n## My notes\nKept.\n")
    assert json.loads((out / "rsi-dip" / "references" / "evidence.json").read_text()) == [{"sharpe": 1.2}]


@given(st.text(), st.none() | st.text(max_size=20))
@example("", None)
@example('a --- b ----- "c": #d \\', "---")
@example("x" * 2000, "HIGH_VOL")
@example("\x1b[2J \x85 \ufeff \uffff 💥 趋势", None)
def test_any_description_is_valid_to_both_readers(description, regime):
    text = portable_text(Skill("007", description, regime=regime), "---\n---\n")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "007")
        folder.mkdir()
        (folder / "SKILL.md").write_text(text, "utf-8")
        assert validate(folder) == []
        header = yaml.safe_load(text.split("\n---\n")[0])
        assert header["description"] == read_properties(folder).description
        assert all(isinstance(value, str) for value in (header["name"], *header["metadata"].values()))


def test_exporting_again_refreshes_and_names_what_is_stale(lab, cli, out):
    write_skill(lab.home, "kept", 0.6), write_skill(lab.home, "weak", 0.2)
    cli.json("skills", "export", out)
    write_skill(lab.home, "kept", 0.85)
    report = cli.json("skills", "export", out, "--filter", "conf>0.5")
    assert (report["exported"], report["stale"]) == (["kept"], ["weak"])
    assert read_properties(out / "kept").metadata["confidence"] == "0.85"


def test_an_edited_export_is_not_offered_for_deletion(lab, cli, out):
    write_skill(lab.home, "kept", 0.6)
    cli.json("skills", "export", out)
    with (out / "kept" / "SKILL.md").open("a") as file:
        file.write("My own note.\n")
    assert cli.json("skills", "export", out, exit_code=1)["stale"] == []


@pytest.mark.parametrize("edited", ["SKILL.md", "references/evidence.json"])
def test_an_export_that_was_edited_is_left_whole(lab, cli, out, edited):
    write_skill(lab.home, "mine", 0.6), write_skill(lab.home, "other", 0.5)
    cli.json("skills", "export", out)
    with (out / "mine" / edited).open("a") as file:
        file.write("My note.")
    before = {path: path.read_bytes() for path in out.glob("mine/**/*.*")}
    for name in ("mine", "other"):
        write_skill(lab.home, name, 0.85, evidence=[{"sharpe": 1}])
    result = cli("skills", "export", out)
    assert (result.exit_code, f"{edited} was edited" in " ".join(result.stderr.split())) == (1, True)
    assert {path: path.read_bytes() for path in before} == before
    assert read_properties(out / "other").metadata["confidence"] == "0.85"


def test_an_export_without_checksums_is_replaced_only_where_nothing_would_be_lost(lab, cli, out):
    write_skill(lab.home, "same"), write_skill(lab.home, "differs")
    cli.json("skills", "export", out)
    for path in out.glob("*/SKILL.md"):
        path.write_text(re.sub(r"  checksums: .*\n", "", path.read_text()))
    write_skill(lab.home, "differs", 0.85)
    report = cli.json("skills", "export", out, exit_code=1)
    assert (report["exported"], "may have been edited" in report["skipped"][0]["reason"]) == (["same"], True)
    assert read_properties(out / "differs").metadata["confidence"] == "0.6"
    write_skill(lab.home, "same", 0.7)
    assert cli.json("skills", "export", out, exit_code=1)["exported"] == ["same"]


def test_a_persons_own_skill_is_never_replaced_and_a_bad_one_stops_no_other(lab, cli, out):
    for name in ("mine", "good", "broken"):
        path = write_skill(lab.home, name)
    path.write_text("---\n[")
    (out / "mine").mkdir(parents=True)
    (out / "mine" / "SKILL.md").write_text("Written by hand.")
    report = cli.json("skills", "export", out, exit_code=1)
    assert (report["exported"], [each["name"] for each in report["skipped"]]) == (["good"], ["mine", "broken"])
    assert (out / "mine" / "SKILL.md").read_text() == "Written by hand."


def test_it_never_writes_over_the_labs_own_skills(lab, cli, tmp_path):
    path = write_skill(lab.home, "rsi-dip")
    before = path.read_bytes()
    (tmp_path / "link").symlink_to(lab.store.skills_folder)
    for folder in (lab.store.skills_folder, tmp_path / "link"):
        assert "belongs to the lab" in cli("skills", "export", folder).stderr
    assert path.read_bytes() == before


def test_it_never_writes_in_a_forven_home(home, clock, cli):
    build_forven_home(home, clock())
    assert cli("skills", "export", home / "exported").exit_code == 1
    assert not (home / "exported").exists()


def test_every_skill_that_forven_wrote_or_people_saved_passes(forven_home, shared, cli, out):
    for folder in (shared / "skill-variants").glob("*/*/"):
        if not folder.name.startswith("_"):
            (forven_home / "quant-skills" / folder.name).symlink_to(folder)
    readable = [row for row in cli.json("skills", "list", "--home", forven_home) if row["problem"] is None]
    exported = cli.json("skills", "export", out, "--home", forven_home, exit_code=1)["exported"]
    assert len(exported) == len(readable) > 20
    for name in exported:
        assert validate(out / name) == []
        assert "forven:" not in (out / name / "SKILL.md").read_text()
