"""Rebuild the backtests and trades in sample_data/.

pip install backtesting==0.6.6 arch==9.0.0
python -m scripts.sample
"""

import csv
import json
import math
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scripts.sample.backtests import CASH, MARKETS, SAMPLE_DATA, Setting, backtest
from scripts.sample.plan import CANDIDATES, LOOK_AHEAD, LOOK_AHEAD_TRADED, OTHER_TABLES, RULES, SWEEPS, Candidate, Sweep

#: The part of backtesting.py's statistics that is kept, under the tool's own headings.
STATISTICS = (
    "Exposure Time [%]",
    "Return [%]",
    "Buy & Hold Return [%]",
    "Sharpe Ratio",
    "Max. Drawdown [%]",
    "# Trades",
    "Win Rate [%]",
)
#: The account that forward trades are sized for.
ACCOUNT = 10_000
NUDGES = (0.7, 1.4)

Row = dict[str, Any]


def main() -> None:
    for folder in ("sweeps", "evidence", "trades"):
        shutil.rmtree(SAMPLE_DATA / folder, ignore_errors=True)
        (SAMPLE_DATA / folder).mkdir()
    for sweep in SWEEPS:
        write_table(SAMPLE_DATA / "sweeps" / f"{sweep.name}.csv", list(sweep_rows(sweep)))
    for name, backtests in OTHER_TABLES.items():
        write_table(SAMPLE_DATA / "sweeps" / f"{name}.csv", [statistics_row(*each) for each in backtests])
    write_lines(LOOK_AHEAD.name, [statistics_row(*LOOK_AHEAD) | listed_trades(backtest(*LOOK_AHEAD[1:]))])
    write_table(SAMPLE_DATA / "trades" / f"{LOOK_AHEAD.name}.csv", trade_rows(backtest(*LOOK_AHEAD_TRADED[1:])))
    for candidate in CANDIDATES:
        write_lines(candidate.name, evidence_rows(candidate))
        if candidate.tested_further:
            later = run(candidate, setting_of(candidate), candidate.first_year + 8, years=3)
            write_table(SAMPLE_DATA / "trades" / f"{candidate.name}.csv", trade_rows(later))


def sweep_rows(sweep: Sweep) -> Iterator[Row]:
    for rule, (names, settings) in RULES.items():
        for values in settings:
            setting = dict(zip(names, values, strict=True))
            for asset in sweep.assets:
                yield statistics_row(rule.title().replace("_", ""), rule, setting, asset, sweep.first, sweep.last)


def statistics_row(name: str, rule: str, setting: Setting, asset: str, first: str, last: str) -> Row:
    stats = backtest(rule, setting, asset, first, last)
    return {
        "strategy": name,
        "asset": asset,
        "timeframe": MARKETS[asset].timeframe,
        "regime": regime_of(asset, first, last),
        "params": json.dumps(setting),
        "Start": str(stats["Start"].date()),
        "End": str(stats["End"].date()),
        **{name: rounded(stats[name], 3) for name in STATISTICS},
    }


def regime_of(asset: str, first: str, last: str) -> str | None:
    """Of several years that all went one way. The lab works out that of a shorter run by itself."""
    closes = MARKETS[asset].prices.Close.loc[first:last]
    years = [year.iloc[-1] / year.iloc[0] - 1 for _, year in closes.groupby(closes.index.year)]
    if len(years) < 2 or abs(sum(years)) < 0.1 * len(years) or min(years) < 0 < max(years):
        return None
    return "TREND_UP" if years[0] > 0 else "TREND_DOWN"


def evidence_rows(candidate: Candidate) -> Iterator[Row]:
    """backtesting.py's statistics, each with the role that it plays for its strategy."""
    year, chosen = candidate.first_year, setting_of(candidate)
    for role, first in (("in-sample", year), ("out-of-sample", year + 4)):
        row = run_row(candidate, role, chosen, first, years=4)
        if candidate.tested_further:
            row |= listed_trades(run(candidate, chosen, first, years=4))
        yield row
    if not candidate.tested_further:
        return
    nearby = neighbours(chosen)
    for first in range(year + 2, year + 8, 2):
        trained = [run(candidate, each, first - 2, years=2) for each in (chosen, *nearby)]
        sharpes = [rounded(stats["Sharpe Ratio"], 6) or 0.0 for stats in trained]
        best = (chosen, *nearby)[sharpes.index(max(sharpes))]
        yield run_row(candidate, "walk-forward", best, first, years=2)
    for setting in nearby:
        yield run_row(candidate, "perturbation", setting, year + 4, years=4)


def trade_rows(stats: Any) -> list[Row]:
    trades = stats["_trades"]
    return [
        {"closed_at": closed.date(), "pnl": round(pnl * ACCOUNT / CASH, 2), "return": fraction}
        for closed, pnl, fraction in zip(trades.ExitTime, trades.PnL, equity_fractions(stats), strict=True)
    ]


def setting_of(candidate: Candidate) -> Setting:
    return dict(zip(RULES[candidate.rule][0], candidate.values, strict=True))


def neighbours(setting: Setting) -> list[Setting]:
    """The setting with one parameter at a time nudged down, then up."""
    nudged = (
        {**setting, name: round(value * nudge, None if isinstance(value, int) else 2)}
        for name, value in setting.items()
        for nudge in NUDGES
    )
    # A one-bar window and an oscillator level of 100 are no longer the same strategy.
    return [each for each in nudged if each != setting and each.get("n", 2) >= 2 and each.get("upper", 0) < 95]


def run(candidate: Candidate, setting: Setting, first_year: int, years: int) -> Any:
    last_year = first_year + years - 1
    return backtest(candidate.rule, setting, candidate.asset, str(first_year), str(last_year))


def run_row(candidate: Candidate, role: str, setting: Setting, first_year: int, years: int) -> Row:
    ends = str(first_year), str(first_year + years - 1)
    return {"role": role} | statistics_row(candidate.name, candidate.rule, setting, candidate.asset, *ends)


def listed_trades(stats: Any) -> Row:
    trades = stats["_trades"]
    columns = {name: trades[name].round(5).tolist() for name in ("Size", "EntryPrice", "PnL", "ReturnPct")}
    times = {name: trades[name].astype(str).tolist() for name in ("EntryTime", "ExitTime")}
    return {"Equity Final [$]": round(stats["Equity Final [$]"], 2), "_trades": columns | times}


def equity_fractions(stats: Any) -> list[float]:
    """Each trade's profit as a fraction of the account before it."""
    profits = stats["_trades"].PnL
    before = CASH + profits.cumsum() - profits
    return [round(fraction, 5) for fraction in profits / before]


def rounded(value: float, decimals: int) -> float | None:
    return None if math.isnan(value) else round(value, decimals)


def write_lines(name: str, rows: Iterable[Row]) -> None:
    lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in rows)
    (SAMPLE_DATA / "evidence" / f"{name}.jsonl").write_text("".join(lines))


def write_table(path: Path, rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
