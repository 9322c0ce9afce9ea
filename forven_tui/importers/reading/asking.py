"""Questions about a table, whose offers are its own headings with a sample of their values."""

from collections.abc import Iterable
from itertools import islice

from forven_tui.importers.reading.numbers import is_missing, number_or_none
from forven_tui.importers.reading.sheet import Sheet
from forven_tui.runs.columns import Unit
from forven_tui.runs.questions import HOLDS, PAPER_OR_LIVE, Offer, Question

_MOST_OFFERS = 200
_FIELDS = {
    "trades": "the number of trades",
    "sharpe": "the Sharpe ratio",
    "closed_at": "the time at which a trade closed",
    "pnl": "a trade's profit, in money",
}


def sample(sheet: Sheet, column: int) -> str:
    cells = (row[column] for row in sheet.rows if not is_missing(row[column]))
    return "  ".join(str(cell)[:20] for cell in islice(cells, 3))


def which_column(sheet: Sheet, field: str, *, may_lack: bool = False) -> Question:
    """A figure is looked for among the columns of numbers first."""
    columns = [at for at in range(min(len(sheet.headings), _MOST_OFFERS)) if sheet.headings[at].strip()]
    columns.sort(key=lambda at: (number_or_none(sheet.first(at)) is None) is (field != "closed_at"))
    topic = f"column:{field}"
    offers = [Offer(sheet.heading(at), sample(sheet, at), {topic: sheet.headings[at]}) for at in columns]
    none = [Offer("None of them", "its runs are stored without it", {topic: ""})] * may_lack
    return Question(topic, f"Which column holds {_FIELDS[field]}?", (*offers, *none), sheet.shape)


def which_unit(sheet: Sheet, field: str) -> Question:
    column, topic = sheet.columns(field)[0], f"unit:{field}"
    value = next(filter(None, (record.figure(field) for record in sheet)), 1.0)
    offers = (
        Offer("Percent", f"{value:g} is {value:g}%", {topic: Unit.PERCENT}),
        Offer("Fractions", f"{value:g} is {value * 100:g}%", {topic: Unit.FRACTION}),
        Offer("Money", "the column is not read", {topic: Unit.MONEY}),
    )
    text = f"What is the unit of the column {sheet.heading(column)}? It holds {sample(sheet, column)}"
    return Question(topic, text, offers, sheet.shape)


def before_or_after_costs(sheet: Sheet, column: int, *, may_be_before: bool) -> Question:
    heading = sheet.headings[column]
    offers = [Offer("After costs", "it is read as it stands", {"column:net_pnl": heading})]
    offers += [Offer("Before costs", "the costs are taken off", {"column:gross_pnl": heading})] * may_be_before
    text = f"Is the column {sheet.heading(column)} after costs? It holds {sample(sheet, column)}"
    return Question("costs", text, tuple(offers), sheet.shape)


def whose_trades(sheet: Sheet, then: Iterable[Question] = ()) -> Question:
    backtest = Offer("A backtest's trades", "stored as a run", {HOLDS: "backtest"}, tuple(then))
    return Question(HOLDS, "What does this list of trades hold?", (backtest, *PAPER_OR_LIVE), sheet.shape)


def what_it_holds(sheet: Sheet) -> Question:
    """For a table in which nothing was recognised."""
    figures = tuple(which_column(sheet, each, may_lack=each == "sharpe") for each in ("trades", "sharpe"))
    runs = Offer("Backtests' results", "a run in each row", {HOLDS: "runs"}, figures)
    trades = whose_trades(sheet, (which_column(sheet, each) for each in ("closed_at", "pnl")))
    return Question(HOLDS, "What does this table hold?", (runs, *trades.offers), sheet.shape)
