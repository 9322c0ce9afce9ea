import pytest

from tests.forven.small_home import MEMORY


def body(cli):
    return cli.json("memory", "show")["body"]


def test_set_add_and_remove(lab, cli):
    cli("memory", "set", "one two two")
    cli("memory", "add", "- hold this")
    assert cli("memory", "remove", " two").output == "Saved: 19 of 2000 characters, revision 3.\n"
    assert cli.json("memory", "show") == {
        "body": "one two\n- hold this",
        "char_count": 19,
        "cap": 2000,
        "updated_at": "2026-12-25T08:12:26+00:00",
        "updated_by": "user",
        "revision": 3,
    }
    assert [change["mutation_type"] for change in cli.json("memory", "history")] == ["remove", "add", "replace"]


def test_what_show_prints_can_be_piped_back(lab, cli):
    cli("memory", "set", "first\n\nthird\n")
    assert "Nothing changed" in cli("memory", "set", "-", input=cli("memory", "show").stdout).output


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_standard_input_as_editors_save_it(lab, cli, encoding):
    assert cli.json("memory", "set", "-", input="Café\r\n5 €\r\n".encode(encoding))["body"] == "Café\n5 €"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["set", "x" * 2001], 1, "1 over its cap of 2000"),
        (["add", "x" * 1996], 1, "1 over its cap of 2000"),
        (["set", "new", "--revision", "0"], 1, "changed by operator"),
        (["set", "--jsno"], 2, "No such option"),
        (["set", "-"], 1, "Standard input is empty"),
        (["set", "-h"], 2, "No such option"),
        (["remove", "KEPT"], 1, "does not contain"),
        (["restore", "7"], 1, "no change 7"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(lab, cli, arguments, status, cause):
    cli("memory", "set", "kept")
    result = cli("memory", *arguments)
    assert (result.exit_code, cause in result.stderr) == (status, True)
    assert body(cli) == "kept"


def test_a_change_can_be_compared_and_taken_back(lab, cli):
    cli("memory", "set", "a\nb")
    cli("memory", "set", "a\n\x1b[31mc")
    assert cli("memory", "diff", 2).output.splitlines()[-3:] == [" a", "-b", "+␛[31mc"]
    assert cli.json("memory", "restore", 2, "--before")["body"] == "a\nb"


def test_attached_it_writes_through_the_api(forven, cli):
    assert cli.json("memory", "add", "Mind the fees.")["body"] == f"{MEMORY}\nMind the fees."
    assert [request.method for request in forven.writes] == ["PUT"]


def test_attached_with_the_api_down_it_still_reads(forven, cli):
    forven.stop()
    assert cli("memory", "set", "lost").exit_code == 1
    assert body(cli) == MEMORY


def test_attached_a_long_version_that_was_seen_can_be_restored(forven, cli):
    cli("memory", "set", "a" * 900)
    cli("memory", "set", "short")
    assert cli.json("memory", "restore", 1)["body"] == "a" * 900


def test_a_real_home_gives_forvens_figures(forven_home, forven_facts, cli):
    assert cli.json("memory", "show", "--home", forven_home).items() >= forven_facts["memory"].items()
    history = cli.json("memory", "history", "--home", forven_home)
    assert len(history) == forven_facts["memory_history_rows"]
    assert history[0]["after"] == forven_facts["memory"]["body"]
    cut = next(change for change in history if change["after"] is None)
    assert "cannot be restored" in cli("memory", "restore", cut["id"], "--home", forven_home).stderr
