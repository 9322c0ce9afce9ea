"""Takes the README's picture: the real dashboard on the sample lab, read from a pseudo-terminal."""

import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any

from tests.terminal import PROGRAM, Terminal

PICTURE = Path(__file__).parents[1] / "docs" / "dashboard.svg"

_COLUMNS, _LINES = 112, 38
_WIDTH, _HEIGHT, _MARGIN = 8.4, 17, 10
_FONT = 'font-family="\'DejaVu Sans Mono\',Menlo,Consolas,monospace" font-size="14"'


def main() -> None:
    with tempfile.TemporaryDirectory() as user:
        folders = {name: f"{user}/{name}" for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME")}
        environment = folders | {"HOME": user, "FORVEN_HOME": "", "NO_COLOR": "", "COLORTERM": "truecolor"}
        subprocess.run([PROGRAM, "init", "--sample"], env=environment, check=True, capture_output=True)
        with Terminal(["env", "-u", "NO_COLOR", PROGRAM], size=(_COLUMNS, _LINES), env=environment) as terminal:
            terminal.wait_for("● live")
            while terminal.read(1):
                pass
            rows = [[terminal.screen.buffer[y][x] for x in range(_COLUMNS)] for y in range(_LINES)]
    PICTURE.write_text("\n".join(_svg(rows)) + "\n", "utf-8")


def _svg(rows: list[list[Any]]) -> Iterator[str]:
    ground = Counter(cell.bg for row in rows for cell in row).most_common(1)[0][0]
    size = f"{_COLUMNS * _WIDTH + 2 * _MARGIN:g} {_LINES * _HEIGHT + 2 * _MARGIN}"
    yield f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}" {_FONT}>'
    yield f'<rect width="100%" height="100%" rx="8" fill="#{ground}"/>'
    for y, row in enumerate(rows):
        top, x = _MARGIN + y * _HEIGHT, 0
        for (ink, paper, bold), cells in groupby(row, lambda cell: (cell.fg, cell.bg, cell.bold)):
            text = "".join(cell.data for cell in cells)
            if paper != ground:
                box = f'x="{_left(x)}" y="{top}" width="{len(text) * _WIDTH:g}" height="{_HEIGHT}"'
                yield f'<rect {box} fill="#{paper}"/>'
            style = f'fill="#{ink}"' + ' font-weight="bold"' * bold
            # Each character is placed, so that the columns line up in any font.
            for word in re.finditer(r"\S+", text):
                places = " ".join(_left(x + column) for column in range(*word.span()))
                yield f'<text x="{places}" y="{top + 13}" {style}>{escape(word[0])}</text>'
            x += len(text)
    yield "</svg>"


def _left(column: int) -> str:
    return f"{_MARGIN + column * _WIDTH:g}"


if __name__ == "__main__":
    main()
