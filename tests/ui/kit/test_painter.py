"""Whatever was drawn before, the terminal ends up showing the last frame."""

import pyte
from hypothesis import given
from hypothesis import strategies as st
from rich.color import ColorSystem
from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.geometry import Size
from textual.strip import Strip

from forven_tui.ui.terminal.colours import nearest_of_256
from forven_tui.ui.terminal.painter import Painter

SIZE = Size(16, 2)
STYLES = [
    None,
    *map(Style.parse, ("red", "bold red", "#102030 on #405060", "bold on blue", "reverse", "bold underline")),
]
SEGMENTS = st.lists(st.builds(Segment, st.text("ab  ─日", max_size=6), st.sampled_from(STYLES), st.none()), max_size=4)
PIECES = st.tuples(
    st.sampled_from([0, 8]),
    st.integers(0, 1),
    st.just(7),
    SEGMENTS.map(lambda parts: list(Strip(parts).adjust_cell_length(7))),
)


def cells(output):
    screen = pyte.Screen(*SIZE)
    pyte.Stream(screen).feed(output)
    shown = (screen.buffer[y][x] for y in range(SIZE.height) for x in range(SIZE.width))
    return [cell.bg if cell.data == " " and not (cell.reverse or cell.underscore) else cell for cell in shown]


@given(st.lists(st.lists(PIECES, max_size=4), max_size=6))
def test_it_draws_what_writing_every_cell_would(frames):
    painter = Painter()
    in_full = "".join(
        f"\x1b[{y + 1};{x + 1}H" + "".join(style.render(text) if style else text for text, style, _ in segments)
        for frame in frames
        for x, y, _, segments in frame
    )
    assert cells("".join(painter.paint(frame, SIZE, ColorSystem.TRUECOLOR) for frame in frames)) == cells(in_full)


def test_only_what_changed_is_sent_until_the_terminal_may_differ():
    def paint(figure):
        segments = [Segment("Sharpe ", STYLES[1]), Segment(f"{figure}     ")]
        return painter.paint([(0, 0, 16, segments)], SIZE, ColorSystem.TRUECOLOR)

    painter = Painter()
    first = paint("1.25")
    assert paint("1.25") == ""
    assert paint("0.75") == "\x1b[1;8H\x1b[0m0.75\x1b[0m"
    painter.forget()
    assert paint("1.25") == first


def test_dark_tints_stay_grey_among_256_colours():
    assert [nearest_of_256(Color.parse(each)).hex for each in ("#12151c", "#2d3150", "#62b0ff")] == [
        "#121212",
        "#3A3A3A",
        "#5FAFFF",
    ]
