"""`forven-tui review`."""

import click

from forven_tui.cli import output
from forven_tui.cli.kit import Invocation, lab_command, list_options
from forven_tui.core.listing import Query
from forven_tui.review.records import Told, Verdict
from forven_tui.review.wording import headline_text

_HEADINGS = ("strategy", "verdict", ">sharpe", ">expect", ">trials", "forward")
_STYLES = {Verdict.HOLDS: output.GAIN, Verdict.TOO_GOOD: output.LOSS, Verdict.LOSES: output.LOSS}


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
    reviews = invocation.lab.review
    reviews.refresh()
    if name is not None:
        told = reviews.with_reasons(reviews.get(name))
        invocation.show(told, lambda: _print_reasons(told))
        return
    rows = reviews.listing.rows(query, limit)

    def print_list() -> None:
        headline = reviews.headline()
        if invocation.lab.attached:
            output.say("No runs: Forven keeps its own backtests, and a Forven home takes no imports.")
        elif not headline.strategies:
            output.say(f"{headline_text(headline)} Import with: forven-tui ingest FOLDER")
        else:
            output.table(_HEADINGS, map(_cells, rows), empty="No strategy matches.")
            output.say()
            output.paragraph(headline_text(headline))
            output.say("For the reasons, and what to test next: forven-tui review NAME")

    invocation.show(rows, print_list)


def _cells(told: Told) -> tuple[object, ...]:
    review, forward = told.review, told.review.forward
    return (
        review.strategy,
        output.Styled(review.verdict.label, _STYLES.get(review.verdict, "")),
        output.number(review.sharpe, "z.1f"),
        output.number(review.expected_sharpe, "z.1f"),
        f"{review.trials:,}",
        forward and output.Styled(forward.label, "" if forward.verdict == "on_track" else output.LOSS),
    )


def _print_reasons(told: Told) -> None:
    output.heading(told.review.strategy)
    for label, text in (*told.reasons, ("Next", told.next.text)):
        output.paragraph(text, label=f"{label:<9}")
    if told.next.command:
        output.say(f"\n{told.next.command}")
