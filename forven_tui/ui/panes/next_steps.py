"""What a strategy's missing gates ask the operator to run, and what is on offer to it."""

from forven_tui.core.keymap import KEYS, Keymap
from forven_tui.strategies.records import StrategyDetail
from forven_tui.ui.content import BLANK
from forven_tui.ui.layout import Block, labelled, paragraph


def next_steps(detail: StrategyDetail, keymap: Keymap) -> list[Block]:
    blocks: list[Block] = []
    if offer := detail.offer:
        text = f"{offer.summary} of its name, not counted yet. Press {keymap.label('new')} to decide."
        blocks.append(labelled("On offer", paragraph(text, "$warning")))
    for at, step in enumerate(detail.next_steps):
        commands = (paragraph(each, "$secondary") for each in (step.command or "").splitlines())
        keys = paragraph(step.by_keys.format_map({key.name: keymap.label(key.name) for key in KEYS}), "bold")
        blocks.append(labelled("" if at else "Next", paragraph(step.text), *commands, keys))
    return [BLANK, *blocks] if blocks else []
