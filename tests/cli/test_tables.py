import re
import sys

import pytest
from rich.cells import cell_len

from forven_tui.cli import output

NAME = "params-stochastic-1d-lower-20-n-14-upper-80"


@pytest.fixture
def printed(monkeypatch, capsys):
    def table(headings, rows, width=80):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: width is not None)
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("TERM", "xterm")
        output.table(headings, rows)
        return [line.rstrip() for line in re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out).splitlines()]

    return table


def test_a_pipe_gets_one_aligned_line_a_row(printed):
    lines = printed(["name", ">n", "note"], [("均线", 5, "word " * 3000), ("rsi", 120, None)], width=None)
    assert lines == ["NAME    N  NOTE", "均线    5  " + ("word " * 3000).strip(), "rsi   120  -"]


def test_a_sentence_wraps_beside_a_whole_name(printed):
    assert printed(["skill", "note"], [(NAME, "needs 1 more period; 1999 to 2004 are covered")])[1:] == [
        f"{NAME}  needs 1 more period; 1999 to 2004",
        f"{' ' * len(NAME)}  are covered",
    ]


def test_many_columns_go_under_the_name(printed):
    headings = ["skill", "type", "regime", ">confidence", ">samples", ">wins"]
    assert printed(headings, [(NAME, "params", "TREND_UP", "0.44", 10, "115/145")]) == [
        "SKILL",
        "    TYPE    REGIME    CONFIDENCE  SAMPLES     WINS",
        NAME,
        "    params  TREND_UP        0.44       10  115/145",
    ]


@pytest.mark.parametrize("width", [50, 60, 80, 100, 140])
def test_no_word_is_lost_or_broken_at_any_width(printed, width):
    row = ("h-029", NAME, "2 of 3", "-1,234.50", "[red]90d", "均线 needs 1 more period; 1999 to 2004 are covered")
    lines = printed(["id", "pattern", ">support", ">pnl", ">age", "note"], [row], width)
    assert set(" ".join(row).split()) <= set(" ".join(lines).split())
    assert max(map(cell_len, lines)) <= width
