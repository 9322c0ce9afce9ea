import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.actions import parse as parse_action

from forven_tui.ui.content import assemble, cut, fit, link
from forven_tui.ui.diffs import changed_lines, diff_between
from forven_tui.ui.figures import bar, number, signed, sparkline
from forven_tui.ui.jump import Jump
from forven_tui.ui.layout import flow, labelled, lay_out, render, table

TEXT = st.text(st.sampled_from("ab 1.9[/$\t\r\n\x07\x1b\x9b日本🚀é\u202e"), max_size=60)


def plain(block, width):
    return [line.plain.rstrip() for line in lay_out([block], width)]


@given(TEXT | st.text("ab  ", max_size=60), TEXT | st.just(""), st.integers(2, 40))
def test_lines_fit_their_width_and_hold_no_controls(one, other, width):
    line = assemble(one, (other, "bold"))
    assert cell_len(fit(line, width).plain) == fit(line, width).cell_length == width
    assert all(cell_len(each.plain) <= width for each in lay_out([line], width))
    assert "".join(plain(line, width)).replace(" ", "") == line.plain.replace(" ", "")
    assert line.plain.isprintable()
    whole = render([labelled(one, (other, "bold"), more=1), line], width)
    assert "".join(text for text, _ in whole.render(end="")) == whole.plain


@pytest.mark.parametrize(
    ("width", "shown"), [(9, "Sharpe …"), (10, "Sharpe …"), (11, "Sharpe …"), (13, "Sharpe 12.57…")]
)
def test_a_cut_never_leaves_part_of_a_number(width, shown):
    assert cut(assemble("Sharpe 12.57 on ETH"), width).plain == shown


@pytest.mark.parametrize("value", [None, float("nan"), float("inf")])
def test_an_unknown_figure_is_a_dash(value):
    assert number(value).plain == signed(value).plain == "–"
    assert sparkline([value], 5).plain == ""


def test_a_change_that_rounds_to_nothing_has_no_sign():
    assert [signed(change).plain for change in (-0.001, 0.001, 0.03, -0.05)] == ["0.00", "0.00", "+0.03", "-0.05"]


def test_a_name_cannot_change_what_its_link_runs():
    name = "x'), app.quit(), (\"[/USDT] $gain\n\\"
    (span,) = link(name, Jump("skills", name)).spans
    assert parse_action(span.style.meta["@click"]) == ("screen", "jump", ("skills", name, None, None, None))


def test_a_bar_is_full_only_at_one():
    assert [bar(share, 4).plain for share in (0, 0.5, 0.999, 1)] == ["┄┄┄┄", "━━┄┄", "━━━╸", "━━━━"]


def test_a_narrow_table_drops_a_figure_rather_than_cut_it():
    block = table(("name", ">sharpe", ">trades"), [("a very long strategy name", "1.25", "1,234,567")])
    assert plain(block, 22) == ["NAME            SHARPE", "a very long s…    1.25"]


def test_a_flow_wraps_between_items():
    assert plain(flow(" | ", ["a b", "", "c d", "e f"]), 10) == ["a b | c d", "e f"]
    assert plain(flow(" | ", ["a", "a-very-long-name"]), 10) == ["a", "a-very-lon", "g-name"]


def test_a_diff_picks_out_the_changed_words():
    lines = lay_out([diff_between("confidence: 0.83", "confidence: 0.78")], 40)
    words = [(line.plain[start:end], style) for line in lines for start, end, style in line.spans if "word" in style]
    assert words == [("0.83", "$loss-word"), ("0.78", "$gain-word")]
    assert changed_lines("@@ -1 +0,0 @@\n-\n same") is None
