from forven_tui.memory.drafts import DraftSlot


def typed(lab, text, slot=None):
    slot = slot or DraftSlot(lab.drafts, "memory")
    slot.hold(None if text is None else {"text": text})
    slot.flush()
    return slot


def on_disk(lab):
    return sorted(lab.drafts.load(name)["text"] for name in lab.drafts.names())


def test_two_dashboards_keep_two_drafts(lab):
    first, _ = typed(lab, "one"), typed(lab, "two")
    assert on_disk(lab) == ["one", "two"]
    typed(lab, None, first)
    assert on_disk(lab) == ["two"]


def test_drafts_left_behind_come_back_newest_first(lab):
    typed(lab, "older")
    typed(lab, "newer")
    typed(lab, "of another kind", DraftSlot(lab.drafts, "lesson"))
    slot, found = DraftSlot(lab.drafts, "memory"), []
    while left := slot.left_behind():
        slot.adopt(*left)
        found.append(left[1]["text"])
        typed(lab, None, slot)
    assert found == ["newer", "older"]
    assert on_disk(lab) == ["of another kind"]


def test_adopting_never_removes_what_its_author_typed_since(lab):
    author, reader = typed(lab, "one"), DraftSlot(lab.drafts, "memory")
    reader.adopt(*reader.left_behind())
    typed(lab, "one and more", author)
    typed(lab, None, reader)
    assert on_disk(lab) == ["one and more"]


def test_a_dashboard_that_ends_late_does_not_bring_a_finished_draft_back(lab):
    cut_off, reconnected = typed(lab, "one"), DraftSlot(lab.drafts, "memory")
    reconnected.adopt(*reconnected.left_behind())
    typed(lab, None, reconnected)
    cut_off.flush()
    assert on_disk(lab) == []
