import threading

from forven_tui.core.permissions import Actor
from forven_tui.lab.doctor import problems_of
from forven_tui.lab.lab import open_lab
from tests.builders import write_skill
from tests.forven.small_home import build_forven_home


def test_copies_made_during_writes_open_whole(cli, lab, home, tmp_path):
    write_skill(home, "a", 0.1)
    (home / "forven-tui.toml").write_text("[context]\nskills = 3\n")
    lab.memory.set("Remember this.", Actor.USER)
    lab.drafts.save("memory", {"text": "unsaved"})
    enough = threading.Event()

    def keep_writing():
        for number in range(800):
            if not enough.is_set():
                lab.outcomes.close("a", f"S{number}", "positive", 0.001, "transition_stage:live_graduated")

    writer = threading.Thread(target=keep_writing)
    writer.start()
    copies = [cli.json("backup", tmp_path / "copies" / str(number))["backup"] for number in range(3)]
    enough.set()
    writer.join()
    for folder in copies:
        with open_lab(folder) as copy:
            assert problems_of(copy) == []
            events = len(copy.outcomes.for_skill("a"))
            row = copy.skills.row("a")
            assert (row.version, row.confidence) == (events + 1, round(0.1 + events / 1000, 4))
            assert (copy.memory.note().body, copy.settings.context.skills) == ("Remember this.", 3)
            assert copy.drafts.load("memory") == {"text": "unsaved"}


def test_attached_it_copies_our_own_data_only(cli, tmp_path, clock):
    forven = build_forven_home(tmp_path / "forven", clock.now)
    cli("--home", forven, "lessons", "add", "thin books", "Use limit orders.")
    cli.json("--home", forven, "backup", tmp_path / "copy")
    assert not (tmp_path / "copy" / "forven.db").exists()
    assert [each["lesson_text"] for each in cli.json("--home", tmp_path / "copy", "lessons", "list")] == [
        "Use limit orders."
    ]


def test_it_never_writes_into_the_lab_or_over_anything(cli, lab, home, tmp_path):
    (tmp_path / "used").mkdir()
    (tmp_path / "used" / "mine").write_text("x")
    assert "inside the lab" in cli("backup", home / "copy").stderr
    assert "already holds" in cli("backup", tmp_path / "used").stderr
    assert "already holds" in cli("backup", tmp_path / "used" / "mine").stderr
