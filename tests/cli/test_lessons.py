import pytest

from tests.forven.small_home import build_forven_home


@pytest.fixture(autouse=True)
def two_lessons(lab, cli):
    cli.json("lessons", "add", "BTC/USDT in chop", "Widen the [bold]stop.", "--decisions", "3,4")
    cli.json("lessons", "add", "-3% stops", "- hold \x1b[2J less", "--confidence", "80%")


def test_the_list_is_ranked_and_has_the_promised_keys(cli):
    promised = ("id", "situation_pattern", "lesson_text", "evidence_decisions", "confidence")
    assert [tuple(lesson[key] for key in promised) for lesson in cli.json("lessons", "list")] == [
        (2, "-3% stops", "- hold \x1b[2J less", [], 0.8),
        (1, "BTC/USDT in chop", "Widen the [bold]stop.", [3, 4], 0.5),
    ]


def test_stored_text_is_printed_as_text(cli):
    printed = cli("lessons", "list").output + cli("lessons", "show", 2).output
    assert "Widen the [bold]stop." in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize(
    ("words", "ids"), [(["btc/usdt"], [1]), (["stop"], [2, 1]), (["-3%", "hold"], [2]), (['"'], []), (["AND"], [])]
)
def test_search_takes_any_words(cli, words, ids):
    assert [lesson["id"] for lesson in cli.json("lessons", "search", *words)] == ids


def test_an_edit_changes_only_what_is_given(cli):
    lesson = cli.json("lessons", "edit", 1, "--text", "-", "--decisions", "", input="Stand aside.\r\n")
    assert (lesson["situation_pattern"], lesson["lesson_text"]) == ("BTC/USDT in chop", "Stand aside.")
    assert (lesson["evidence_decisions"], lesson["confidence"]) == ([], 0.5)
    assert cli.json("lessons", "undo", 1)["lesson_text"] == "Widen the [bold]stop."


def test_a_removed_lesson_comes_back(cli):
    assert "lessons undo 1" in cli("lessons", "remove", 1).output
    assert cli.json("lessons", "search", "btc") == []
    assert [lesson["id"] for lesson in cli.json("lessons", "list", "--deleted")] == [1]
    cli("lessons", "undo", 1)
    assert len(cli.json("lessons", "search", "btc")) == 1


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["add", "a", "b", "--confidence", "nan"], 1, "from 0 to 1"),
        (["add", "a", " "], 1, "is empty"),
        (["add", "a", "--confidense"], 2, "No such option"),
        (["edit", "1"], 2, "Give --pattern"),
        (["edit", "1", "--text", ""], 1, "is empty"),
        (["remove", "9" * 30], 1, "There is no lesson"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(cli, arguments, status, cause):
    before = cli.json("lessons", "list")
    result = cli("lessons", *arguments)
    assert (result.exit_code, cause in result.stderr) == (status, True)
    assert cli.json("lessons", "list") == before


def test_attached_lessons_are_kept_outside_the_home(cli, tmp_path, clock):
    (home := tmp_path / "forven").mkdir()
    before = (build_forven_home(home, clock.now) / "forven.db").read_bytes()
    cli.json("lessons", "add", "thin books", "Halve the size.", "--home", home)
    assert len(cli.json("lessons", "search", "thin", "--home", home)) == 1
    assert (home / "forven.db").read_bytes() == before
    assert not list(home.glob("forven-tui*"))
