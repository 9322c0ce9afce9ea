import os

import pytest

from forven_tui.importers import limits
from forven_tui.importers.folders import find_files, looks_unfinished, read_file
from forven_tui.importers.limits import NotAResultError, UnreadableError
from tests.importers.samples import OWN_CSV, STATS_PRINTED, freqtrade, zipped


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "results").mkdir()
    return tmp_path / "results"


def listed(folder, *more):
    found = find_files([str(folder), *map(str, more)], avoiding=folder / "quant-skills")
    return {os.path.relpath(each.path, folder): each for each in found}


def test_a_folder_is_listed_by_name_with_each_path_once(folder):
    (folder / "b").mkdir()
    for name in ("c.csv", "b/z.csv", "a.csv", ".last_result.json"):
        (folder / name).write_text("x")
    assert [*listed(folder, folder / "a.csv")] == [".last_result.json", "a.csv", "b/z.csv", "c.csv"]


def test_what_is_not_entered_or_read_is_accounted_for(folder):
    for name in (".git", "quant-skills"):
        (folder / name).mkdir()
        (folder / name / "inside.csv").write_text(OWN_CSV)
    (folder / "loop").symlink_to(folder)
    (folder / "dangling.json").symlink_to(folder / "nothing")
    os.mkfifo(folder / "pipe")
    assert {name: type(found.obstacle) for name, found in listed(folder, folder / "typo").items()} == {
        ".git": NotAResultError,
        "dangling.json": UnreadableError,
        "loop": NotAResultError,
        "pipe": NotAResultError,
        "quant-skills": NotAResultError,
        "typo": UnreadableError,
    }


def test_a_linked_folder_is_followed(folder, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere" / "a.csv").write_text(OWN_CSV)
    (folder / "link").symlink_to(tmp_path / "elsewhere")
    assert read_file(listed(folder)["link/a.csv"]) == OWN_CSV.encode()


def test_folders_past_the_limits_are_refused(folder, monkeypatch):
    folder.joinpath(*"d" * (limits.FOLDER_DEPTH + 1)).mkdir(parents=True)
    (deepest,) = listed(folder).values()
    assert "limit of 32 levels" in str(deepest.obstacle)
    monkeypatch.setattr(limits, "FOLDER_FILES", 2)
    (folder / "a.csv").touch()
    (folder / "b.csv").touch()
    assert "limit of 2 files" in str(listed(folder)["."].obstacle)


@pytest.mark.parametrize(("name", "error"), [("huge.json", UnreadableError), ("huge.log", NotAResultError)])
def test_a_file_past_the_limit_is_refused_by_its_size(folder, name, error):
    with open(folder / name, "wb") as sparse:
        sparse.truncate(limits.FILE_BYTES + 1)
    with pytest.raises(error, match="256 MB"):
        read_file(listed(folder)[name])


@pytest.mark.parametrize(
    "whole",
    [
        OWN_CSV.encode(),
        STATS_PRINTED.strip().encode(),
        OWN_CSV.encode("utf-16"),
        freqtrade().encode(),
        zipped({"a.json": freqtrade()}),
    ],
)
def test_a_file_looks_unfinished_until_its_end_is_written(folder, whole):
    for content, unfinished in ((b"", True), (whole[:-25], True), (whole, False)):
        (folder / "result").write_bytes(content)
        assert looks_unfinished(listed(folder)["result"]) is unfinished
