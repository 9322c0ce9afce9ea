"""`forven-tui skills`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import Invocation, group, lab_command, list_options, text_or_stdin
from forven_tui.core.errors import NotFoundError, StoreError
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.text import counted
from forven_tui.core.times import iso_or_none
from forven_tui.skills.rules import SKILL_TYPES, SkillDetail, SkillRow, SkillVersion

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab


@group("skills")
def skills() -> None:
    """What the lab believes, and how strongly."""


@skills.command()
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@list_options
@lab_command
def export(invocation: Invocation, folder: Path, query: Query, limit: int | None) -> None:
    """Write skills to DIR in the Agent Skills format, for any coding agent.

    Run it again to refresh them. It replaces only an earlier export that nobody has edited, and exits 1 if it
    skipped a skill.
    """
    report = invocation.lab.export_skills(folder.expanduser(), query, limit)
    invocation.show(report, f"Exported {counted(len(report.exported), 'skill')} to {report.folder}.")
    for name, reason in report.skipped:
        output.warn(f"Skipped {name}. {reason}")
    if report.stale:
        output.warn(f"Left from an earlier export, and not refreshed: {', '.join(report.stale)}")
    if report.skipped:
        raise click.exceptions.Exit(1)


@skills.command("list")
@click.option("--archived", is_flag=True, help="List the archive instead.")
@list_options
@lab_command
def list_skills(invocation: Invocation, archived: bool, query: Query, limit: int | None) -> None:
    """List skills by confidence. Those that cannot be read come last, with the cause."""
    lab = _with_records(invocation)
    rows = (lab.skills.archived if archived else lab.skills.brief).rows(query, limit)
    invocation.show(rows, lambda: _print_list(list(rows), filtered=bool(query.filter or archived)))


@skills.command()
@click.argument("name")
@lab_command
def show(invocation: Invocation, name: str) -> None:
    """Show one skill, and why its confidence is what it is."""
    detail = _with_records(invocation).skills.detail(name)
    invocation.show(detail, lambda: _print_detail(detail))


@skills.command()
@click.argument("name")
@click.option("--limit", type=click.IntRange(min=0), metavar="N", help="Only the newest N versions.")
@lab_command
def history(invocation: Invocation, name: str, limit: int | None) -> None:
    """Show every version of a skill with its diff, newest first."""
    known = invocation.current_lab.skills
    try:
        name = known.row(name).name
    except NotFoundError:
        if not known.history(name, 1):
            raise
    versions = known.history(name, limit)
    invocation.show(versions, lambda: _print_history(versions))


@skills.command()
@click.argument("name")
@click.option("--description", required=True, metavar="TEXT", help="What it claims; - reads standard input.")
@click.option("--type", "kind", default="", metavar="T", help=f"{', '.join(SKILL_TYPES)}. Default: from the name.")
@click.option("--regime", default="", metavar="R", help="The one regime in which it applies.")
@click.option("--works", multiple=True, metavar="TEXT", help="A line under What Works. Repeat for more.")
@click.option("--fails", multiple=True, metavar="TEXT", help="A line under What Doesn't Work. Repeat for more.")
@lab_command
def add(
    invocation: Invocation,
    name: str,
    description: str,
    kind: str,
    regime: str,
    works: tuple[str, ...],
    fails: tuple[str, ...],
) -> None:
    """Write a skill. It starts at 0.5 with no samples.

    If NAME is a pattern that the lab learns, such as failure-rsi-1h, the lab's runs score it.
    """
    from forven_tui.learning.by_hand import NewSkill

    new = NewSkill(name, text_or_stdin(description), kind, regime, works, fails)
    added = invocation.current_lab.learning.add_skill(new, Actor.USER)
    invocation.show(added, added.summary)


@skills.command()
@click.argument("name")
@lab_command
def archive(invocation: Invocation, name: str) -> None:
    """Move a skill to the archive, from which it can be restored."""
    kept_as = invocation.current_lab.skills.archive(name, Actor.USER)
    invocation.show({"archived": kept_as}, f"Archived. To undo it: forven-tui skills restore {kept_as}")


@skills.command()
@click.argument("name")
@lab_command
def restore(invocation: Invocation, name: str) -> None:
    """Bring a skill back from the archive."""
    restored = invocation.current_lab.skills.restore(name, Actor.USER)
    invocation.show({"restored": restored}, f"Restored {restored}.")


def _with_records(invocation: Invocation) -> Lab:
    lab = invocation.current_lab
    try:
        lab.effectiveness.refresh()
    except StoreError as error:
        output.warn(f"Records in trades are missing or out of date: {error}")
    return lab


def _print_list(rows: list[SkillRow], *, filtered: bool) -> None:
    output.table(
        ("", "Skill", "Type", "Regime", ">Confidence", ">Samples", ">Wins", "Note"),
        (
            (
                "*" if row.read_by_agents else "",
                row.name,
                row.type,
                row.regime,
                output.number(row.confidence),
                row.sample_size,
                f"{row.standing.successes}/{row.standing.applied}" if row.standing else None,
                _note(row),
            )
            for row in rows
        ),
        empty="No skill matches."
        if filtered
        else "No skills yet. They are learned from backtests: forven-tui ingest FOLDER",
    )
    if any(row.read_by_agents for row in rows):
        output.say(output.Styled("* agents read it now", "dim"))


def _note(row: SkillRow) -> output.Styled:
    if trouble := (row.problem and f"unreadable: {row.problem}") or row.warning:
        return output.Styled(trouble, output.LOSS)
    marks = {"contested": row.contested, "proven": row.standing and row.standing.proven}
    return output.Styled(", ".join(mark for mark, holds in marks.items() if holds), "")


def _print_detail(detail: SkillDetail) -> None:
    row, skill = detail.row, detail.skill
    output.heading(row.name + (f" v{row.version}" if skill else "") + (" (archived)" if row.archived else ""))
    if skill:
        output.say(f"{skill.description}\n")
        facts = {"Type": skill.type, "Regime": skill.regime, "Confidence": f"{skill.confidence:g}"}
        counts = {"Samples": skill.sample_size, "Periods": skill.periods, "Validated": skill.last_validated}
        output.facts((label, value) for label, value in (facts | counts).items() if value is not None)
        why = [
            f"{output.number(line.amount, '+.4f') if line.amount is not None else '':>7}  {line.text}"
            for line in detail.why
        ]
        for title, lines in (
            ("Why", why),
            ("What works", skill.what_works),
            ("What doesn't work", skill.what_doesnt_work),
        ):
            if lines:
                output.heading(f"\n{title}")
                output.say("\n".join(f"  {line}" if title == "Why" else f"  - {line}" for line in lines))
    output.say(f"\n{detail.path}")
    for trouble in (row.problem, row.warning, detail.evidence_problem, detail.database_problem):
        if trouble:
            output.say(output.Styled(f"! {trouble}", output.LOSS))


def _print_history(versions: list[SkillVersion]) -> None:
    for each in versions:
        when = iso_or_none(each.created_at) or "-"
        output.heading(f"v{each.version}  {when}  {actor_text(each.created_by)}  {each.change_summary}")
        output.diff(each.diff)
        output.say()
    if not versions:
        output.say("No versions are recorded.")
