import pytest

from forven_tui.core.errors import StoreError
from forven_tui.core.permissions import Actor
from tests.forven.small_home import MEMORY

NOTE = "Prefer slow trend systems.\nNo more 5m EMA crosses."
THEIRS = "Paper slots are full."


@pytest.fixture
def noted(lab, clock):
    lab.memory.set("Prefer slow trend systems.", Actor.USER)
    clock.advance(days=2)
    lab.memory.add("No more 5m EMA crosses.", Actor.BRAIN)
    clock.advance(hours=3)
    return lab


@pytest.fixture
def ui(dashboard, noted):
    return dashboard(noted, "memory")


@pytest.fixture
def clashing(ui, lab):
    ui.press("e").type("\nMine.")
    lab.memory.add(THEIRS, Actor.BRAIN)
    return ui.changed()


def drafts(lab):
    return [lab.drafts.load(name)["text"] for name in lab.drafts.names()]


def use_editor(monkeypatch, script):
    monkeypatch.setenv("VISUAL", f"sh -c '{script}' editor")


def test_it_opens_for_reading(dashboard, noted, size):
    ui = dashboard(noted, "memory", size=size)
    assert "50 / 2000" in ui.line_with("Brain memory")
    ui.snapshot()
    assert "Hypotheses" in ui.press("2").lines[1]


def test_empty(dashboard, lab, size):
    ui = dashboard(lab, "memory", size=size)
    assert "Press e to write it." in ui.words
    ui.snapshot()


def test_every_printable_key_is_text_and_on_disk_at_once(ui, lab):
    typed = " q5 [/USDT] :? 止损"
    ui.press("e").type(typed)
    assert f"{len(NOTE + typed)} / 2000" in ui.line_with("editing, unsaved draft")
    assert drafts(lab) == [NOTE + typed]
    assert lab.memory.note().body == NOTE
    ui.snapshot()


def test_keys_that_arrive_in_one_packet(dashboard, noted):
    dashboard(noted, "outcomes").burst("4 e space o k tab w y")
    assert noted.memory.note().body == f"{NOTE} ok"


def test_saving_shows_the_diff_and_needs_a_yes(ui, lab):
    ui.press("e").type("\nMind the fees.").press("ctrl+s").snapshot()
    assert "+ Mind the fees." in ui.press("enter").words
    ui.press("n")
    assert (lab.memory.note().body, len(drafts(lab))) == (NOTE, 1)
    ui.press("w y")
    assert (lab.memory.note().body, lab.memory.note().updated_by) == (f"{NOTE}\nMind the fees.", "ui")
    assert drafts(lab) == []
    assert "unsaved" not in ui.text
    assert "3 changes" in ui.text


def test_typing_back_to_the_saved_text_leaves_no_draft(ui, lab):
    ui.press("e x ctrl+z ctrl+z tab w")
    assert (ui.remark, drafts(lab)) == ("There is no unsaved draft.", [])
    assert ui.pane.editing.text == NOTE


def test_over_the_cap_typing_goes_on_and_nothing_is_cut_or_saved(ui, lab):
    ui.press("e").paste(" word" * 390).type("x" * 3)
    assert "2003 / 2000  3 over" in ui.line_with("Brain memory")
    ui.press("ctrl+s")
    assert (ui.dialog, lab.memory.note().body) == (None, NOTE)
    assert [len(text) for text in drafts(lab)] == [2003]
    ui.snapshot().press("backspace backspace backspace ctrl+s y")
    assert lab.memory.note().char_count == 2000


def test_a_draft_comes_back_in_the_next_session(ui, lab, dashboard):
    ui.press("e").type(" Unfinished").press("ctrl+c")
    assert "unsaved draft" in ui.words
    later = dashboard(lab, "memory")
    assert "Unfinished" in later.text
    assert "earlier session" in later.remark
    later.press("w y")
    assert (lab.memory.note().body, drafts(lab)) == (f"{NOTE} Unfinished", [])


def test_a_discarded_draft_can_be_undone(ui, lab):
    ui.press("e").type(" Oops").press("tab x")
    assert ("Oops" in ui.text, drafts(lab)) == (False, [])
    ui.press("u")
    assert drafts(lab) == [f"{NOTE} Oops"]
    assert "Oops!" in ui.press("e end").type("!").text


def test_a_disk_that_takes_no_draft_is_shown_until_it_does(ui, lab, monkeypatch):
    def refuse(*_):
        raise StoreError("the disk is full")

    with monkeypatch.context() as full_disk:
        full_disk.setattr(lab.drafts, "save", refuse)
        assert "Draft not on disk: the disk is full" in ui.press("e x").text
        assert "will be lost" in ui.pane.unsaved()
    assert "not on disk" not in ui.changed().text
    assert drafts(lab) == [f"{NOTE}x"]


def test_a_change_before_the_first_key_is_no_clash(ui, lab):
    ui.press("e")
    lab.memory.add(THEIRS, Actor.BRAIN)
    ui.changed().type(" Ever.").press("ctrl+s y")
    assert lab.memory.note().body == f"{NOTE} Ever.\n{THEIRS}"


def test_a_clash_is_shown_at_once_and_typing_goes_on(clashing):
    assert "Changed by brain just now, after you began" in clashing.words
    assert "Mine. Too." in clashing.type(" Too.").text
    clashing.snapshot("strip").press("ctrl+s").snapshot("choice")


@pytest.mark.parametrize(
    ("keys", "saved"),
    [("enter y", f"{NOTE}\n{THEIRS}\nMine."), ("j enter y", f"{NOTE}\nMine."), ("j j enter", f"{NOTE}\n{THEIRS}")],
    ids=["merge", "keep mine", "keep theirs"],
)
def test_a_clash_is_settled_by_choice(clashing, lab, keys, saved):
    clashing.press("ctrl+s", keys)
    assert (lab.memory.note().body, drafts(lab), clashing.dialog) == (saved, [], None)
    assert "after you began" not in clashing.text


def test_a_merge_that_passes_the_cap_is_kept_whole_as_a_draft(ui, lab):
    ui.press("e").paste("\n" + "m" * 1000)
    lab.memory.add("t" * 1000, Actor.BRAIN)
    ui.press("ctrl+s enter")
    assert "52 over the cap" in ui.remark
    assert drafts(lab) == [f"{NOTE}\n{'t' * 1000}\n{'m' * 1000}"]


@pytest.mark.parametrize("noticed", [True, False])
def test_a_change_behind_the_open_dialog_is_never_overwritten(ui, lab, noticed):
    ui.press("e x ctrl+s")
    lab.memory.add(THEIRS, Actor.BRAIN)
    (ui.changed() if noticed else ui).press("y")
    assert ("has just been changed by brain" if noticed else "nothing was saved") in ui.words
    assert (lab.memory.note().body, drafts(lab)) == (f"{NOTE}\n{THEIRS}", [f"{NOTE}x"])


def test_the_history_shows_each_diff_and_restores_a_version(dashboard, noted, size):
    ui = dashboard(noted, "memory", size=size).press("tab")
    assert "+ No more 5m EMA crosses." in ui.words
    assert "says exactly that now" in ui.snapshot().press("u").remark
    assert "- No more 5m EMA crosses." in ui.press("j u").words
    ui.press("y escape")
    assert noted.memory.note().body == "Prefer slow trend systems."
    assert "26 / 2000" in ui.line_with("Brain memory")


def test_the_outside_editor_returns_a_draft(ui, lab, monkeypatch):
    use_editor(monkeypatch, 'printf "\\r\\nFrom outside.\\r\\n" >> "$1"')
    ui.press("E")
    assert (drafts(lab), lab.memory.note().body) == ([f"{NOTE}\nFrom outside."], NOTE)
    use_editor(monkeypatch, 'echo lost > "$1"; exit 3')
    assert "status 3" in ui.press("E").remark
    assert drafts(lab) == [f"{NOTE}\nFrom outside."]


def test_odd_characters_are_text_and_no_edit(dashboard, lab):
    lab.memory.set("[bold]a[/USDT] \x1b[2J 🚀\x0cb\u2028c", Actor.BRAIN)
    ui = dashboard(lab, "memory")
    for keys in ("tab", "tab e", "left"):
        assert "[bold]a[/USDT]" in ui.press(keys).text
        assert "\x1b" not in ui.text
    assert drafts(lab) == []


def test_the_mouse_and_a_resize_keep_the_draft(ui, lab):
    ui.press("e x").resize(50, 12).press("y").resize(160, 48).click("2d ago")
    assert (ui.pane.on_history, ui.pane.history.selected.id, drafts(lab)) == (True, 1, [f"{NOTE}xy"])


def test_the_menu_shows_what_agents_read(ui):
    assert "```brain-memory Prefer slow trend systems." in ui.menu("whole context").words


def test_attached_it_saves_through_the_api(dashboard, served, forven):
    dashboard(served, "memory").press("e").type(" Really.").press("ctrl+s y")
    assert [request.body["body"] for request in forven.writes] == [f"{MEMORY} Really."]
    assert drafts(served) == []


def test_attached_with_the_api_down_the_draft_stays(dashboard, served, forven):
    ui = dashboard(served, "memory").press("e x ctrl+s")
    forven.stop()
    assert ui.press("y").remark.endswith("Your draft is kept.")
    assert drafts(served) == [f"{MEMORY}x"]


def test_attached_an_excerpt_cannot_be_restored(dashboard, served, forven):
    forven.sql("INSERT INTO brain_memory_history VALUES (1, 'replace', '', ?, '2026-12-01', 'brain')", "a" * 200)
    forven.sql("INSERT INTO brain_memory_history VALUES (2, 'replace', ?, ?, '2026-12-02', 'brain')", "a" * 200, MEMORY)
    ui = dashboard(served, "memory").press("tab j")
    assert "only the first 200 characters" in ui.words
    assert "cannot be restored" in ui.press("u").remark


def test_attached_an_addition_beyond_the_excerpt_is_shown_where_it_is_known(dashboard, served, forven):
    excerpt, at = "a" * 200, "2026-12-01T00:00:00+00:00"
    forven.sql("UPDATE brain_memory SET body = ?, updated_at = ?", f"{excerpt}\nSlots are full.", at)
    forven.sql("INSERT INTO brain_memory_history VALUES (1, 'add', ?, ?, ?, 'brain')", excerpt, excerpt, at)
    served.memory.tick()
    assert "It left the note ending in: Slots are full." in dashboard(served, "memory").press("tab").words


def test_attached_it_promises_nothing_to_forvens_agents(dashboard, served):
    served.actions.api_state()
    ui = dashboard(served, "memory").press("e").type("!").press("tab w")
    assert "its task agents are not given it" in ui.words
    assert ui.press("y").remark == "Saved. Forven's brain can read it; its task agents are not given it."
    assert "the background loop reads it through a tool" in ui.press("?").words
    assert "no brain memory, lessons or trade records" in ui.press("escape").menu("whole context").words
    assert "Its agents are not given them." in ui.press("escape 6").words
