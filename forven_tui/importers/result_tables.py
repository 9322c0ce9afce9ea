"""Decides which of a file's tables hold results, and says why if none does."""

import shlex
from dataclasses import replace
from pathlib import PurePath

from forven_tui.importers import choosing, profiles
from forven_tui.importers.folders import is_prose
from forven_tui.importers.limits import NotAResultError, UnreadableError
from forven_tui.importers.profiles import Profile
from forven_tui.importers.reading.asking import what_it_holds, which_column, whose_trades
from forven_tui.importers.reading.document import Document
from forven_tui.importers.reading.sheet import Sheet
from forven_tui.importers.reading.units import OPTIONAL, SETTLED
from forven_tui.importers.reading.vocabulary import words, words_of
from forven_tui.importers.run_tables import FIGURES, RUN_FIELDS, Reading, Refine, is_run_table, read_runs
from forven_tui.importers.tools import backtesting_py, freqtrade_text, vectorbt
from forven_tui.importers.trade_lists import OF_AN_ACCOUNT, is_trade_list, read_lists, with_trades
from forven_tui.runs.columns import Choices, Unit
from forven_tui.runs.questions import asking, which_kind
from forven_tui.runs.records import FREQTRADE, cut_label

_NEEDED = ("trades", "sharpe")
_REFINEMENTS: dict[str | None, Refine] = {
    backtesting_py.TOOL: backtesting_py.refine,
    "vectorbt": vectorbt.refine,
    FREQTRADE: freqtrade_text.refine_epoch,
}

_Table = tuple[Sheet, Profile]


def read_tables(document: Document, choices: Choices) -> Reading:
    tables = [(sheet, _prepared(sheet, choices)) for sheet in document.sheets if not _is_something_else(sheet)]
    of_runs = [table for table in tables if _holds_runs(*table, document.path)]
    lists = [table for table in tables if table not in of_runs and is_trade_list(*table)]
    if not (of_runs or lists):
        raise _no_result(document, choices)
    reading = _of_runs(of_runs, lists, document.path, choices) if of_runs else _of_lists(lists, document.path, choices)
    read = {sheet.name for sheet, _ in [*of_runs, *lists][: len(reading.columns)]}
    first, *others = reading.columns
    unread = [
        *first.unread,
        *(f"all of {page.name}" for page in document.pages if page.lines and page.name not in read),
    ]
    return replace(reading, columns=[first._replace(unread=unread), *others])


def _of_runs(tables: list[_Table], lists: list[_Table], path: PurePath, choices: Choices) -> Reading:
    """Beside these, a list of trades would be one of the same runs again."""
    runs, accounts, warning = [], [], ""
    for sheet, profile in tables:
        try:
            found, columns = read_runs(sheet, profile, _REFINEMENTS.get(profile.tool))
        except UnreadableError as error:
            # Funds and shares are compared by the same figures.
            raise error if profile.tool or sheet.has("trades", "strategy") else NotAResultError(error) from None
        if len(tables) > 1 and len(found) == 1:
            found = [replace(found[0], name_hint=cut_label(sheet.name))]
        runs += found
        if profile.tool == backtesting_py.TOOL:
            columns = backtesting_py.with_nested(columns, found)
        accounts.append(choosing.to_remember(sheet, columns, choices))
        if not profile.tool and (how := choosing.how_to_name(sheet, _NEEDED, [*columns.settings, *columns.unread])):
            advice = f" If a column holds it, give {how}." if columns.unread or columns.settings else ""
            warning = f"A run needs a count of trades and a Sharpe ratio to be learned from.{advice}"
            if advice and not lists and not is_prose(path):
                for field in (each for each in _NEEDED if not sheet.has(each) and each not in sheet.chosen):
                    if choices.would_ask(question := which_column(sheet, field, may_lack=True)):
                        raise asking(UnreadableError(warning), question)
    if not runs:
        raise NotAResultError("A table of runs with no rows.")
    if len(runs) == len(lists) == 1 and runs[0].sharpe is None:
        (listed, *others), columns = read_lists(*lists[0])
        if not others and listed.trades == runs[0].trades:
            dated = replace(runs[0], start=runs[0].start or listed.start, end=runs[0].end or listed.end)
            return Reading([with_trades(dated, listed.series.trades)], columns=[*accounts, columns])
    return Reading(runs, warning, accounts)


def _of_lists(tables: list[_Table], path: PurePath, choices: Choices) -> Reading:
    is_a_tools = all(profile.tool for _, profile in tables)
    if not is_a_tools and {"paper", "live", "dry", "demo"} & {*words_of(path.stem)}:
        error = NotAResultError(f"{OF_AN_ACCOUNT} Its name says so; rename it if they are a backtest's.")
        raise asking(error, which_kind(tables[0][0].shape))
    read = [(sheet, *read_lists(sheet, profile)) for sheet, profile in tables]
    if not is_a_tools and choices.would_ask(question := whose_trades(tables[0][0])):
        raise asking(UnreadableError("Nothing says whether it is a backtest's or an account's."), question)
    return Reading(
        [run for _, runs, _ in read for run in runs],
        "" if is_a_tools else "It was taken for a backtest. Paper or live trades go to `forven-tui trades import`.",
        [choosing.to_remember(sheet, columns, choices) for sheet, _, columns in read],
    )


def _prepared(sheet: Sheet, choices: Choices) -> Profile:
    profile = profiles.profile_of(sheet)
    if not profile.tool and backtesting_py.is_heatmap(sheet):
        profile = Profile(tool=backtesting_py.TOOL, grid=True)
    if profile.tool == "quantstats":
        # With `as_pct` it writes percent, and no sign. These figures can then pass 1, as no fraction can.
        bounded = ("exposure", "probsharperatio", "max_drawdown")
        shares = (each.figure(name) or 0 for each in sheet for name in bounded if not each.is_percent(name))
        unit = Unit.PERCENT if any(abs(share) > 1 for share in shares) else Unit.FRACTION
        profile = replace(profile, units=dict.fromkeys((*SETTLED, *OPTIONAL), unit))
    elif profile.grid:
        headed = (field for field in (*SETTLED, *OPTIONAL) if any(sheet.percent[at] for at in sheet.columns(field)))
        profile = replace(profile, units=dict.fromkeys(headed, Unit.PERCENT))
    choosing.apply(sheet, profile, choices)
    if profile.tool == FREQTRADE:
        freqtrade_text.prepare_epochs(sheet)
    return profile


def _is_something_else(sheet: Sheet) -> bool:
    """Candles, and what pandas' `describe` and `corr` make of a table of runs."""
    titles = {*sheet.titles[:50]}
    is_summed_up = {"mean", "std"} <= titles or (len(titles) > 1 and titles <= {*sheet.headings})
    return is_summed_up or all(map(sheet.has, ("open", "high", "low")))


def _holds_runs(sheet: Sheet, profile: Profile, path: PurePath) -> bool:
    if profile.tool and "net_pnl" not in profile.columns:
        return sheet.has(*FIGURES) or backtesting_py.is_heatmap(sheet)
    if sheet.has(*sheet.chosen.intersection(FIGURES)):
        return True
    is_series = len(sheet) > 1 and (
        (sheet.has("closed_at") and sheet.has("balance")) or not words("series").isdisjoint(sheet.keys[:2])
    )
    # Documents quote figures, so more is asked of them.
    return is_run_table(sheet) and not is_series and (not is_prose(path) or all(map(sheet.has, _NEEDED)))


def _no_result(document: Document, choices: Choices) -> NotAResultError | UnreadableError:
    if document.text and document.path.suffix.lower() in (".json", ".jsonl", ".fthypt"):
        return UnreadableError("The file is not JSON, nor any other result that we know.")
    if not document.sheets:
        return NotAResultError("Not a result that we know, nor a table.")
    sheet = max(document.sheets, key=lambda each: sum(map(each.has, FIGURES)))
    if sheet.has("equity") and sheet.has("drawdownpct"):
        return NotAResultError("An equity curve, without the statistics of its run.")
    unread = sheet.account(RUN_FIELDS).unread
    how = choosing.how_to_name(sheet, _NEEDED, unread) or "--column trades=HEADING"
    if sheet.has("trades") and "HEADING" in how:
        # Naming any figure says that it holds runs.
        how = f"--column {shlex.quote('trades=' + sheet.heading('trades'))}"
    found = choosing.absent_heading([sheet], choices) or choosing.headings_found(sheet)
    ratios = [heading for heading in unread if "sharpe" in heading.lower()]
    if len(ratios) > 1 and "trades" in found.lower():
        several = UnreadableError(f"It has the figures of several runs in a row. {found} Name one run's with {how}.")
        return asking(several, what_it_holds(sheet))
    unknown = NotAResultError(f"A table that is not one of runs or trades. {found} If it holds runs, give {how}.")
    return asking(unknown, what_it_holds(sheet))
