"""Other users of the machine can read nothing of a lab."""

import os
import subprocess
import tarfile

import pytest

from forven_tui.core.permissions import Actor
from forven_tui.lab.lab import create_lab, open_lab
from tests.builders import write_skill
from tests.forven.small_home import build_forven_home
from tests.learning.feeding import WORKS, feed, yearly
from tests.released.format_9 import ARCHIVE


@pytest.fixture(autouse=True)
def no_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def is_open(path):
    return bool(path.stat().st_mode & 0o077)


def open_paths(folder):
    return [path for path in (folder, *folder.rglob("*")) if is_open(path)]


def open_to_all(folder):
    subprocess.run(["chmod", "-R", "go+rX", folder], check=True)


def test_all_that_a_new_lab_writes_is_private(lab, home, tmp_path):
    feed(lab, yearly(1, 1, 1) + yearly(1, strategy="Macd"))
    lab.skills.archive(WORKS, Actor.USER)
    lab.drafts.save("memory", {"text": "unsaved"})
    assert (home / "forven-tui.db-wal").exists()
    assert open_paths(home) == []
    assert not is_open(lab.save_csv(lab.runs.listing.rows(), str(tmp_path / "runs.csv"))[1])


def test_a_released_lab_becomes_private_when_it_is_opened(home):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(home.parent, filter="data")
    (home / "drafts").mkdir(exist_ok=True)
    (home / "forven-tui.toml").touch()
    open_to_all(home)
    with open_lab(home):
        assert len([*home.glob("forven-tui.db*")]) == 3
        assert [path for path in (home, *home.iterdir()) if is_open(path)] == []


def test_our_data_about_a_forven_home_is_private_and_that_home_is_not_changed(cli, home, clock, tmp_path):
    build_forven_home(home, clock())
    before = {path: path.stat().st_mode for path in (home, *home.rglob("*"))}
    for _ in ("new", "as released"):
        cli.json("skills", "list")
        assert open_paths(tmp_path / "user-data" / "forven-tui") == []
        open_to_all(tmp_path / "user-data")
    assert {path: path.stat().st_mode for path in before} == before


@pytest.mark.parametrize("kind", ["a project", "the user's own", "for everybody"])
def test_in_a_folder_with_other_uses_only_what_is_ours_is_closed(home, monkeypatch, kind):
    home.mkdir()
    if kind == "a project":
        (home / "drafts").mkdir()
        (home / "drafts" / "letter.txt").touch()
        (home / "strategy.py").touch()
    elif kind == "the user's own":
        monkeypatch.setenv("HOME", str(home))
    else:
        home.chmod(0o1777)
    before = set(open_paths(home))
    with create_lab(home) as lab:
        feed(lab, yearly(1, 1, 1))
        assert set(open_paths(home)) == before


def test_skills_that_are_linked_from_elsewhere_keep_their_mode(cli, home, tmp_path):
    elsewhere = write_skill(tmp_path / "elsewhere", "a").parents[1]
    home.mkdir()
    (home / "quant-skills").symlink_to(elsewhere)
    cli.json("skills", "list")
    assert (is_open(home), is_open(elsewhere)) == (False, True)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_another_owners_lab_opens_and_keeps_its_mode(cli, home):
    cli("init")
    open_to_all(home)
    subprocess.run(["chown", "-R", "12345", home], check=True)
    assert cli.json("skills", "list") == []
    assert all(map(is_open, (home, home / "forven-tui.db", home / "quant-skills")))


@pytest.mark.parametrize("exists", [False, True])
def test_a_backup_is_private_and_the_folder_around_it_is_left_alone(cli, lab, home, tmp_path, exists):
    write_skill(home, "a")
    (home / "notes.txt").touch()
    open_to_all(home)
    target = tmp_path / "backups" / "today"
    (target if exists else target.parent).mkdir(parents=True)
    cli.json("backup", target)
    assert open_paths(target.parent) == [target.parent]
    assert (target / "quant-skills" / "a" / "SKILL.md").exists()
