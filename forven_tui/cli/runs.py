"""`forven-tui runs`, and `review`, which gives the verdicts on them."""

from __future__ import annotations

import sys
from functools import wraps
from typing import Any

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import (
    FREE_TEXT,
    Callback,
    Invocation,
    group,
    lab_command,
    list_options,
    replacement_text,
    text_argument,
)
from forven_tui.core.csv_export import write_csv
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor
from forven_tui.core.stages import REGIMES
from forven_tui.core.text import counted
from forven_tui.review.records import ExplainedReview, Verdict
from forven_tui.review.wording import headline_text
from forven_tui.runs import wording
from forven_tui.runs.breakdown import TITLES, breakdown, trade_records
from forven_tui.runs.columns import Choices
from forven_tui.runs.records import LABEL_NAMES, Run, RunDetail, RunLabels
from forven_tui.runs.series import TradeList

_LABEL_HELP = {
    "strategy": "The strategy's name.",
    "family": "Its family, such as rsi. Default: from the name.",
    "asset": "What was traded.",
    "timeframe": "The bars' length, such as 1h.",
    "regime": f"One of {', '.join(REGIMES)}.",
    "start": "The first day tested, such as 2024-01-01.",
    "end": "The last day tested.",
}
_HEADINGS = (">id", "strategy", "market", "period", ">trades", ">sharpe", ">return", ">drawdown")
_NONE_IN_FORVEN = "No backtest of Forven's has been found."

run_ids = click.argument("ids", metavar="ID...", nargs=-1, required=True, type=int)

_REVIEW_HEADINGS = ("strategy", "verdict", ">sharpe", ">expect", ">trials", "forward")
_VERDICT_STYLES = {Verdict.HOLDS: output.GAIN, Verdict.TOO_GOOD: output.LOSS, Verdict.LOSES: output.LOSS}


def label_options(callback: Callback) -> Callback:
    """Add an option for each label, and pass them on as `labels`."""

    @wraps(callback)
    def with_labels(*arguments: Any, **options: Any) -> Any:
        labels = RunLabels(**{name: options.pop(name) for name in LABEL_NAMES})
        return callback(*arguments, labels=labels, **options)

    for name in reversed(LABEL_NAMES):
        click.option(f"--{name}", help=_LABEL_HELP[name])(with_labels)
    return with_labels


def reading_options(callback: Callback) -> Callback:
    """Add the options that say how to read a file, and pass them on as `choices`."""

    @click.option("--column", "columns", metavar="FIELD=HEADING", multiple=True, help="The column that holds a field.")
    @click.option(
        "--unit",
        "units",
        metavar="FIELD=UNIT",
        multiple=True,
        help="Its unit: percent, fraction or money. Also dates=day-first or month-first.",
    )
    @click.option("--encoding", metavar="NAME", help="Of text that is not Unicode, such as cp1251 or gbk.")
    @wraps(callback)
    def with_choices(
        *arguments: Any, columns: list[str], units: list[str], encoding: str | None, **options: Any
    ) -> Any:
        units_given = {name: unit.lower() for name, unit in _pairs("--unit", units).items()}
        return callback(*arguments, choices=Choices(_pairs("--column", columns), units_given, encoding), **options)

    return with_choices


def _pairs(option: str, given: list[str]) -> dict[str, str]:
    if wrong := next((each for each in given if "=" not in each), None):
        raise click.BadParameter(f"{wrong[:40]!r} has no =.", param_hint=option)
    return {name.strip().lower(): value.strip() for name, _, value in (each.partition("=") for each in given)}


@group("runs")
def runs() -> None:
    """The backtest runs that were imported, or Forven's own."""


@runs.command("list")
@list_options
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV, with every figure.")
@lab_command
def list_runs(invocation: Invocation, query: Query, limit: int | None, as_csv: bool) -> None:
    """List runs, newest first.

    The table shows the Sharpe ratio that the rules use: the daily one where a file allows it, else the stated one.
    """
    if as_csv and invocation.json:
        raise click.UsageError("Choose --csv or --json.")
    lab = invocation.lab_with_runs
    rows = lab.runs.listing.rows(query, limit)
    if as_csv:
        write_csv(rows, sys.stdout)
        return
    none = _NONE_IN_FORVEN if lab.attached else "No runs yet. Import some with: forven-tui ingest FOLDER"
    empty = "No run matches." if query.filter else none
    headings = (*_HEADINGS, "forven" if lab.attached else "counted")
    invocation.show(rows, lambda: output.table(headings, map(_cells, rows), empty=empty))


@runs.command()
@click.argument("run_id", metavar="ID", type=int)
@click.option("--trades", "with_trades", is_flag=True, help="List its trades too.")
@lab_command
def show(invocation: Invocation, run_id: int, with_trades: bool) -> None:
    """Show a run, why it was or was not counted, and where its money was made and lost."""
    detail = invocation.lab_with_runs.runs.detail(run_id)
    invocation.show(detail, lambda: _print_detail(detail, with_trades))


@runs.command()
@run_ids
@lab_command
def compare(invocation: Invocation, ids: tuple[int, ...]) -> None:
    """Show runs side by side."""
    chosen = [*map(invocation.lab_with_runs.runs.get, ids)]
    rows = [(label, *map(word, chosen)) for label, word in wording.FACTS.items()]
    invocation.show(chosen, lambda: output.table(("", *(f"run {run.id}" for run in chosen)), rows))


@runs.command(context_settings=FREE_TEXT)
@click.argument("run_id", metavar="ID", type=int)
@text_argument("text")
@lab_command
def note(invocation: Invocation, run_id: int, text: str) -> None:
    """Set a run's note. An empty TEXT removes it, and - reads standard input."""
    run = invocation.lab.runs.set_note(run_id, replacement_text(text, f"runs note {run_id} ''"), Actor.USER)
    invocation.show(run, f"{'Saved' if run.note else 'Removed'} the note on run {run.id}.")


@runs.command()
@run_ids
@lab_command
def exclude(invocation: Invocation, ids: tuple[int, ...]) -> None:
    """Take runs out of all evidence, and score their skills again."""
    invocation.lab.runs.set_excluded(ids, True, Actor.USER)
    _judge_again(invocation, "Excluded", ids)


@runs.command()
@run_ids
@lab_command
def include(invocation: Invocation, ids: tuple[int, ...]) -> None:
    """Let excluded runs count again."""
    invocation.lab.runs.set_excluded(ids, False, Actor.USER)
    _judge_again(invocation, "Included", ids)


@runs.command()
@run_ids
@label_options
@lab_command
def label(invocation: Invocation, ids: tuple[int, ...], labels: RunLabels) -> None:
    """Correct runs' labels, whatever their files say. An empty value gives the file's back."""
    if not labels.given():
        raise click.UsageError(f"Give at least one of {', '.join(f'--{name}' for name in LABEL_NAMES)}.")
    invocation.lab.runs.label(ids, labels, Actor.USER)
    _judge_again(invocation, "Labelled", ids)


@runs.command()
@click.argument("strategy")
@click.argument("count", type=int)
@lab_command
def declare(invocation: Invocation, strategy: str, count: int) -> None:
    """Declare trials of a strategy that were never imported.

    They count in the test of luck. COUNT takes the place of any earlier number, so 0 takes them back.
    """
    lab = invocation.lab
    lab.review.declare_trials(strategy, count, Actor.USER)
    learned = lab.judge_runs()
    told = lab.review.with_reasons(lab.review.get(strategy))
    lines = [f"Declared {counted(count, 'trial')} of {told.review.strategy}.", *learned.lines(), told.explanation]
    invocation.show({"declared": count, "review": told, "learning": learned}, "\n".join(lines))


def _judge_again(invocation: Invocation, verb: str, ids: tuple[int, ...]) -> None:
    learned = invocation.lab.judge_runs()
    changed = [*invocation.lab.runs.by_id(ids).values()]
    lines = [f"{verb} {counted(len(changed), 'run')}.", *learned.lines()]
    invocation.show({"runs": changed, "learning": learned}, "\n".join(lines))


def _cells(run: Run) -> tuple[object, ...]:
    return (
        run.id,
        run.name,
        wording.brief_market(run),
        wording.months(run),
        run.trades,
        output.number(run.effective_sharpe),
        wording.percent(run.total_return, signed=True),
        wording.percent(run.max_drawdown),
        wording.standing(run),
    )


def _print_detail(detail: RunDetail, with_trades: bool) -> None:
    run = detail.run
    output.heading(f"Run {run.id}")
    output.facts(
        [
            *((label, word(run)) for label, word in wording.FACTS.items()),
            ("Why", wording.why(run)),
            *([("In sample", fitted)] if (fitted := wording.in_sample(run)) else []),
            *((wording.SIDES[side], name) for name, side in detail.patterns),
            *(("Evidence for", f"{strategy_id} as {role}") for strategy_id, role in detail.strategies),
            ("Source", run.source),
            ("Run at" if run.forven else "Imported", f"{run.recorded_at:%Y-%m-%d %H:%M} UTC"),
            *([("Note", run.note)] if run.note else []),
        ]
    )
    if detail.lack:
        output.say()
        output.paragraph(detail.lack)
    if trades := detail.series.trades:
        largest = wording.largest_of(trades.profits)
        _print_breakdown(trades, largest)
        output.say()
        if with_trades:
            output.table(wording.TRADE_HEADINGS, (wording.trade_cells(each, largest) for each in trade_records(trades)))
        else:
            output.say(f"For each trade: forven-tui runs show {run.id} --trades")


def _print_breakdown(trades: TradeList, largest: float) -> None:
    for name, groups in breakdown(trades).items():
        if groups:
            output.say()
            rows = (
                (
                    each.key,
                    f"{each.trades:,}",
                    wording.money(each.pnl, largest),
                    wording.percent(each.win_rate),
                    each.remark,
                )
                for each in groups
            )
            output.table((TITLES[name], ">trades", ">profit", ">won", ""), rows)


@click.command()
@click.argument("name", required=False)
@list_options
@lab_command
def review(invocation: Invocation, name: str | None, query: Query, limit: int | None) -> None:
    """Give a verdict on each strategy, most promising first.

    It holds, could be luck, is too good to be true, loses, or has too little data. With a NAME, it gives the reasons
    for that one, and what to test next.
    """
    if name is not None and query.filter:
        raise click.UsageError("Give a NAME or a --filter, not both.")
    reviews = invocation.lab_with_runs.review
    if not invocation.lab.attached:
        reviews.refresh()
    if name is not None:
        told = reviews.with_reasons(reviews.get(name))
        invocation.show(told, lambda: _print_reasons(told))
        return
    rows = reviews.listing.rows(query, limit)

    def print_list() -> None:
        headline = reviews.headline()
        if invocation.lab.attached and not headline.strategies:
            output.say(_NONE_IN_FORVEN)
        elif not headline.strategies:
            output.say(f"{headline_text(headline)} Import with: forven-tui ingest FOLDER")
        else:
            output.table(_REVIEW_HEADINGS, map(_review_cells, rows), empty="No strategy matches.")
            output.say()
            output.paragraph(headline_text(headline))
            output.say("For the reasons, and what to test next: forven-tui review NAME")

    invocation.show(rows, print_list)


def _review_cells(told: ExplainedReview) -> tuple[object, ...]:
    review, forward = told.review, told.review.forward
    return (
        review.strategy,
        output.Styled(review.verdict.label, _VERDICT_STYLES.get(review.verdict, "")),
        output.number(review.sharpe, "z.1f"),
        output.number(review.expected_sharpe, "z.1f"),
        f"{review.trials:,}",
        forward and output.Styled(forward.label, "" if forward.verdict == "on_track" else output.LOSS),
    )


def _print_reasons(told: ExplainedReview) -> None:
    output.heading(told.review.strategy)
    for label, text in (*told.reasons, ("Next", told.next.text)):
        output.paragraph(text, label=f"{label:<9}")
    if told.next.command:
        output.say(f"\n{told.next.command}")
