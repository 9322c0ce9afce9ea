import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from forven_tui.ui.text import Diff, Flow, Line, Table, bar, number, signed, sparkline

TEXT = st.text(st.sampled_from("ab 1.9[/\t\n\x1b\x9b日本🚀é\u202e"), max_size=60)


@given(TEXT | st.text("ab  ", max_size=60), TEXT | st.just(""), st.integers(2, 40))
def test_lines_fit_their_width_and_hold_no_controls(one, other, width):
    line = Line(one, (other, "bold"))
    assert cell_len(line.fit(width).plain) == line.fit(width).width == width
    assert all(cell_len(each.plain) <= width for each in line.wrap(width))
    assert "".join(each.plain for each in line.wrap(width)).replace(" ", "") == line.plain.replace(" ", "")
    assert line.plain.isprintable()


@pytest.mark.parametrize(
    ("width", "shown"), [(9, "Sharpe …"), (10, "Sharpe …"), (11, "Sharpe …"), (13, "Sharpe 12.57…")]
)
def test_a_cut_never_leaves_part_of_a_number(width, shown):
    assert Line("Sharpe 12.57 on ETH").cut(width).plain.rstrip() == shown


@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
def test_an_unknown_figure_is_a_dash(value):
    assert number(value).plain == signed(value).plain == "–"
    assert sparkline([value], 5).plain == ""


def test_a_change_that_rounds_to_nothing_has_no_sign():
    assert [signed(change).plain for change in (-0.001, 0.001, 0.03, -0.05)] == ["0.00", "0.00", "+0.03", "-0.05"]


def test_a_bar_is_full_only_at_one():
    assert [bar(share, 4).plain for share in (0, 0.5, 0.999, 1)] == ["┄┄┄┄", "━━┄┄", "━━━╸", "━━━━"]


def test_a_narrow_table_drops_a_figure_rather_than_cut_it():
    table = Table(("name", ">sharpe", ">trades"), [("a very long strategy name", "1.25", "1,234,567")])
    assert [line.plain for line in table.lines(22)] == ["NAME            SHARPE", "a very long s…    1.25"]


def test_a_flow_wraps_between_items():
    assert [line.plain for line in Flow(" | ", ["a b", "", "c d", "e f"]).lines(10)] == ["a b | c d", "e f"]
    assert [line.plain for line in Flow(" | ", ["a", "a-very-long-name"]).lines(10)] == ["a", "a-very-lon", "g-name"]


def test_a_diff_picks_out_the_changed_words():
    removed, added = Diff.between("confidence: 0.83", "confidence: 0.78").lines(40)
    assert ("0.83", "removed-word", None) in removed.spans
    assert ("0.78", "added-word", None) in added.spans
    assert Diff("@@ -1 +0,0 @@\n-\n same", changes_only=True).is_empty
