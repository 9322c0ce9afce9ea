"""Trading histories written as text: W is a win and L a loss, one a day."""

from datetime import UTC, datetime, timedelta

from forven_tui.effectiveness.records import compute_records
from forven_tui.effectiveness.rules import stamp
from forven_tui.effectiveness.settings import EffectivenessSettings

RULES = EffectivenessSettings()
START = datetime(2026, 1, 1, tzinfo=UTC)


def day(number):
    return START + timedelta(days=number)


def closed(number, result):
    return stamp(round(day(number).timestamp() * 1000), won=result == "W")


def won(wins, trades):
    """That many wins, spread evenly."""
    return "".join("W" if (n + 1) * wins // trades > n * wins // trades else "L" for n in range(trades))


def record(*citing, others=(), rules=RULES):
    """The record of a skill, from the histories of the strategies that cite it and of those that do not."""
    histories = {str(at): [closed(*trade) for trade in enumerate(each)] for at, each in enumerate([*citing, *others])}
    [found] = compute_records({"paper": histories}, {str(at): ["skill"] for at in range(len(citing))}, rules)
    return found
