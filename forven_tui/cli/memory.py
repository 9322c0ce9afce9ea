"""`forven-tui memory`."""

from collections.abc import Callable
from difflib import unified_diff

import click

from forven_tui.cli import output
from forven_tui.cli.invocation import (
    FREE_TEXT,
    Invocation,
    group,
    lab_command,
    list_options,
    replacement_text,
    text_argument,
    text_or_stdin,
)
from forven_tui.core.listing import Query
from forven_tui.core.permissions import Actor, actor_text
from forven_tui.core.times import age_text
from forven_tui.memory.rules import EXCERPT_LENGTH, MemoryChange, MemoryNote
from forven_tui.memory.wording import effect_of_saving

_revision_option = click.option(
    "--revision", type=click.IntRange(min=0), metavar="N", help="Refuse if the note is no longer at this revision."
)


@group("memory")
def memory() -> None:
    """Read and change the brain's note.

    In a standalone lab agents read it first. In a Forven home only the brain can: task agents are not given it.
    """


@memory.command("show")
@lab_command
def show(invocation: Invocation) -> None:
    """Print the note. Its size and author go to standard error."""
    note = invocation.lab.memory.note()

    def for_people() -> None:
        if note.body:
            output.say(note.body)
        changed = f", changed by {actor_text(note.updated_by)} {age_text(note.updated_at, invocation.clock())}"
        output.warn(f"{_size(note)}{changed if note.updated_by else ''}.")

    invocation.show(note, for_people)


@memory.command("set", context_settings=FREE_TEXT)
@text_argument("text")
@_revision_option
@lab_command
def set_text(invocation: Invocation, text: str, revision: int | None) -> None:
    """Replace the note with TEXT; - reads standard input."""
    body = replacement_text(text, "memory set ''")
    _write(invocation, lambda: invocation.lab.memory.set(body, Actor.USER, revision))


@memory.command("add", context_settings=FREE_TEXT)
@text_argument("text")
@lab_command
def add(invocation: Invocation, text: str) -> None:
    """Add TEXT as a new line; - reads standard input."""
    _write(invocation, lambda: invocation.lab.memory.add(text_or_stdin(text), Actor.USER))


@memory.command("remove", context_settings=FREE_TEXT)
@text_argument("text")
@lab_command
def remove(invocation: Invocation, text: str) -> None:
    """Remove the first exact match of TEXT; - reads standard input."""
    _write(invocation, lambda: invocation.lab.memory.remove(text_or_stdin(text), Actor.USER))


@memory.command("history")
@list_options
@lab_command
def history(invocation: Invocation, query: Query, limit: int | None) -> None:
    """List the changes, newest first."""
    changes, now = invocation.lab.memory.history(limit, query), invocation.clock()
    cells = (
        (
            each.id,
            age_text(each.mutated_at, now),
            actor_text(each.mutated_by) or None,
            each.mutation_type,
            each.gist or None,
        )
        for each in changes
    )
    empty = "No change matches." if query.filter else "The note has never been changed."
    invocation.show(changes, lambda: output.table((">id", "when", "by", "change", "text"), cells, empty=empty))


@memory.command("diff")
@click.argument("change_id", metavar="ID", type=click.IntRange(min=1))
@lab_command
def diff(invocation: Invocation, change_id: int) -> None:
    """Show what one change did."""
    change = invocation.lab.memory.change(change_id)
    if not change.is_whole:
        output.warn(f"Forven kept only the first {EXCERPT_LENGTH} characters of this version.")
    text = _diff(change)
    invocation.show(change.as_json() | {"diff": text}, lambda: output.diff(text))


@memory.command("restore")
@click.argument("change_id", metavar="ID", type=click.IntRange(min=1))
@click.option("--before", is_flag=True, help="The text as it was before that change.")
@_revision_option
@lab_command
def restore(invocation: Invocation, change_id: int, before: bool, revision: int | None) -> None:
    """Bring back the text as change ID left it. That is logged as a new change."""
    _write(invocation, lambda: invocation.lab.memory.restore(change_id, Actor.USER, revision, before=before))


def _write(invocation: Invocation, change: Callable[[], MemoryNote]) -> None:
    before = invocation.lab.memory.note()
    after = change()
    effect = f" {effect_of_saving(attached=True)}" if invocation.lab.attached and after != before else ""
    invocation.show(after, f"{'Nothing changed' if after == before else 'Saved'}: {_size(after)}.{effect}")


def _size(note: MemoryNote) -> str:
    return f"{note.char_count} of {note.cap} characters, revision {note.revision}"


def _diff(change: MemoryChange) -> str:
    before, after = (text.split("\n") if text else [] for text in change.comparable())
    return "\n".join(unified_diff(before, after, "before", "after", lineterm=""))
