"""Trading histories written as text: W is a win and L a loss, one a day."""

from datetime import UTC, datetime, timedelta

from forven_tui.domain.effectiveness.ledger import compute_records
from forven_tui.domain.effectiveness.proof import stamp
from forven_tui.domain.settings.effectiveness import EffectivenessSettings

RULES = EffectivenessSettings()
START = datetime(2026, 1, 1, tzinfo=UTC)


def day(number):
    return START + timedelta(days=number)


def closing(strategy, number, result, domain="paper"):
    return strategy, domain, stamp(round(day(number).timestamp() * 1000), won=result == "W")


def won(wins, trades):
    """That many wins, spread evenly."""
    return "".join("W" if (n + 1) * wins // trades > n * wins // trades else "L" for n in range(trades))


def record(*citing, others=(), rules=RULES):
    """The record of a skill, from the histories of the strategies that cite it and of those that do not."""
    histories = [*citing, *others]
    days = range(max(map(len, histories)))
    closings = [closing(str(at), n, each[n]) for n in days for at, each in enumerate(histories) if n < len(each)]
    [found] = compute_records(closings, {str(at): ["skill"] for at in range(len(citing))}, rules)
    return found
