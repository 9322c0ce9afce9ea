import os

import pytest

from forven_tui.core.errors import InvalidInputError
from forven_tui.core.typed_paths import completions, typed_path
from forven_tui.ui.dialogs import Field, Form
from tests.ui.kit.test_dialogs import ask  # noqa: F401

ODD = "odd [b] \x1b[31m\udcff.csv"


@pytest.fixture
def form(ask, tmp_path):  # noqa: F811
    for name in ("results", "results-old", "my runs", ".hidden"):
        (tmp_path / "work" / name).mkdir(parents=True)
    (tmp_path / "work" / "my runs" / ODD).touch()
    fields = [Field("path", "Path", path="file"), Field("watch", "Watch", options=("no", "yes", "weekly"))]
    return ask(Form("Import", fields))


def test_enter_takes_what_was_typed_and_never_a_completion(form):
    assert form.type("~/work/res\n").answers == [{"path": "~/work/res", "watch": "no"}]


def test_tab_goes_as_far_as_the_names_agree_and_then_through_them(form):
    form.type("~/work/")
    assert "my runs/ results-old/ results/" in form.words
    assert ".hidden" not in form.words
    seen = [form.type(keys).dialog.values["path"] for keys in ("R\t", "\t", "\t", "\t")]
    assert seen == ["~/work/results", "~/work/results-old/", "~/work/results/", "~/work/results-old/"]


def test_keys_in_one_packet_wait_for_each_completion_and_odd_names_stay_text(form, tmp_path):
    form.type("~/wo\tm\t")
    assert "odd [b] ␛[31m�.csv" in form.words
    form.type("\t")
    assert "\x1b" not in form.text
    assert typed_path(form.press("enter").answers[0]["path"]) == str(tmp_path / "work" / "my runs" / ODD)


def test_a_fixed_value_is_picked_by_arrow_letter_or_click(form):
    assert form.press("down right").dialog.values["watch"] == "yes"
    assert form.press("w x").dialog.values["watch"] == "weekly"
    assert form.click("○ no").dialog.values["watch"] == "no"
    assert form.press("up a down left enter").answers == [{"path": "a", "watch": "weekly"}]


@pytest.mark.parametrize("text", ["'{}/a b'", '"{}/a b" ', " {}/a b ", "{}/a\\ b", "'{}/a b"])
def test_a_pasted_path_loses_its_quotes(tmp_path, text):
    (tmp_path / "a b").mkdir()
    assert typed_path(text.format(tmp_path)) == str(tmp_path / "a b")


def test_a_name_that_really_has_quotes_keeps_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "'a'").touch()
    assert typed_path("'a'") == str(tmp_path / "'a'")
    with pytest.raises(InvalidInputError):
        typed_path("a\0")


def test_huge_and_unreadable_folders(tmp_path):
    for number in range(1100):
        (tmp_path / f"run-{number}").touch()
    os.symlink("loop", tmp_path / "loop")
    assert not completions(f"{tmp_path}/").are_all
    assert completions(f"{tmp_path}/run-1099").names == ["run-1099"]
    assert completions(f"{tmp_path}/", only_folders=True).names == []
    assert "symbolic links" in completions(f"{tmp_path}/loop/").trouble
