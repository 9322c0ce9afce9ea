"""Takes a picture of each pane of the real dashboard, on the sample lab at a fixed time."""

import os
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from textual.strip import Strip

from forven_tui.lab.demo import create_sample_lab
from forven_tui.ui.dashboard import Dashboard
from scripts.svg import Cell, draw
from tests.ui.harness import Harness

CHECKOUT = Path(__file__).parents[1]
PICTURES = CHECKOUT / "docs" / "pictures"

_NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)
#: A long list has its detail beside it, and a short one beneath.
_WIDE, _NARROW, _SHORT = (140, 38), (124, 36), (124, 24)
#: Each pane's size, and the keys that bring a telling row or a chart on screen.
_SCENES = {
    "overview": (_WIDE, ""),
    "skills": (_NARROW, ""),
    "hypotheses": (_SHORT, ""),
    "outcomes": (_SHORT, ""),
    "memory": (_SHORT, ""),
    "approvals": (_NARROW, "l l l"),
    "lessons": (_NARROW, ""),
    "pipeline": (_NARROW, "l l l l"),
    "runs": (_WIDE, "/ i s : e q u i t y enter j j j j l l l"),
    "review": (_WIDE, "l"),
}


def main() -> None:
    with tempfile.TemporaryDirectory() as user:
        os.environ.pop("NO_COLOR", None)
        os.environ.update(HOME=user, XDG_DATA_HOME=user, XDG_CONFIG_HOME=user, COLORTERM="truecolor")
        with create_sample_lab(Path(user) / "lab", clock=lambda: _NOW, environ={}) as lab:
            lab.skills.refresh()
            # A real watcher would run the brain meanwhile, and no two pictures would be the same.
            with patch.object(type(lab.live), "watching", "live"):
                for pane, (size, keys) in _SCENES.items():
                    with Harness(Dashboard(lab, first=pane, watch=False), size=size) as ui:
                        ui.press(keys)
                        if user in ui.text or str(CHECKOUT) in ui.text:
                            raise SystemExit(f"A path of this machine is on screen:\n{ui.text}")
                        rows = [list(_cells(strip)) for strip in ui.strips()]
                    (PICTURES / f"{pane}.svg").write_text(draw(rows), "utf-8")


def _cells(strip: Strip) -> Iterator[Cell]:
    for text, style, _ in strip:
        assert style is not None
        ink, paper = ((colour or style.bgcolor).get_truecolor().hex for colour in (style.color, style.bgcolor))
        if style.reverse:
            ink, paper = paper, ink
        yield from (Cell(character, ink, paper, bool(style.bold)) for character in text)


if __name__ == "__main__":
    main()
