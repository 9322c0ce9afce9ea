"""Writes the reference pages of commands, settings, keys and lists from the code. Run it after changing one."""

import json
import re
from collections.abc import Iterable, Iterator
from operator import attrgetter
from pathlib import Path

import click
import msgspec

from forven_tui.cli.main import program
from forven_tui.core.keymap import KEYS, Keymap
from forven_tui.core.times import utc_now
from forven_tui.lab.demo import open_scratch_lab
from forven_tui.lab.settings import Settings
from forven_tui.lab.settings_catalogue import meanings
from forven_tui.llm.settings import Provider

REFERENCE = Path(__file__).parents[1] / "docs" / "reference"
#: What is above this line of each page is written by hand.
MARK = "<!-- Written from here on by: python -m scripts.reference -->"

_EVERYWHERE = ("home", "json", "help")
_LIST_OPTIONS = ("text", "sort", "reverse", "limit")
#: By the first command under each.
_HEADINGS = {
    "demo": "The lab",
    "skills": "Learning",
    "ingest": "Results",
    "memory": "Memory and lessons",
    "approvals": "The pipeline",
    "trades": "Trades and risk",
    "diversity": "Diversity and effectiveness",
    "serve": "Servers, models and the shell",
}
_LISTS = {
    "skills": "skills.listing",
    "hypotheses": "hypotheses.listing",
    "outcomes": "outcomes.listing",
    "memory history": "memory.listing",
    "approvals": "approvals.listing",
    "lessons": "lessons.listing",
    "strategies": "strategies.listing",
    "tasks": "tasks.listing",
    "brain decisions": "brain.decisions",
    "runs": "runs.listing",
    "review": "review.listing",
    "trades": "trades.listing",
    "trades history": "trades.history",
    "effectiveness": "effectiveness.listing",
    "models calls": "models.calls",
}
#: Click's note of a number's bounds, which the error for a wrong number gives too.
_RANGE = re.compile(r"; [\d<=>.]*x[\d<=>.]+(?=\])|\[[\d<=>.]*x[\d<=>.]+\]")


def pages() -> dict[Path, str]:
    bodies = {"commands.md": _commands(), "settings.md": _settings(), "keys.md": _keys(), "lists.md": _lists()}
    return {
        REFERENCE / name: "\n".join([(REFERENCE / name).read_text("utf-8").partition(MARK)[0] + MARK, *lines, ""])
        for name, lines in bodies.items()
    }


def _commands() -> Iterator[str]:
    root = click.Context(program, info_name="forven-tui")
    explained: set[tuple[str, str]] = set()
    for name in program.list_commands(root):
        command = program.get_command(root, name)
        assert command is not None
        if name in _HEADINGS:
            yield from ("", f"## {_HEADINGS[name]}", "")
            explained.clear()
        yield from _command(click.Context(command, root, name), explained)


def _command(context: click.Context, explained: set[tuple[str, str]]) -> Iterator[str]:
    """An option is explained once under each heading. After that it is only named."""
    command = context.command
    if not isinstance(command, click.Group) or command.invoke_without_command:
        usage = [context.command_path.removeprefix("forven-tui ")]
        usage += [each.make_metavar(context) for each in command.params if isinstance(each, click.Argument)]
        is_list = any(each.name == "sort" for each in command.params)
        usage += ["[LIST]"] * is_list
        options = []
        for option in command.params:
            is_shown = option.name not in (*_EVERYWHERE, *(_LIST_OPTIONS if is_list else ()))
            if isinstance(option, click.Option) and is_shown and (record := option.get_help_record(context)):
                if record in explained:
                    usage.append(f"[{record[0]}]")
                else:
                    options.append(f"  - `{record[0]}`: {_one_line(_RANGE.sub('', record[1]))}")
                explained.add(record)
        yield f"- **`{' '.join(usage)}`**: {_one_line(command.help or '')}"
        yield from options
    for name, each in command.commands.items() if isinstance(command, click.Group) else ():
        yield from _command(click.Context(each, context, name), explained)


def _settings() -> Iterator[str]:
    sections = {f"[{section.name}]": section.type for section in msgspec.structs.fields(Settings)}
    for title, kind in (sections | {"[[models.providers]]": Provider}).items():
        said = meanings(kind)
        yield from ("", f"## `{title}`", "")
        for field in msgspec.structs.fields(kind):
            default = field.default if field.default_factory is msgspec.NODEFAULT else field.default_factory()
            shown = f"`{field.name}` (required)" if field.required else f"`{field.name}={json.dumps(default)}`"
            yield f"- {shown}: {_one_line(said[field.name])}"


def _keys() -> Iterator[str]:
    yield from ("", "| Keys | Name | Meaning |", "|---|---|---|")
    for key in KEYS:
        yield f"| {_quoted(Keymap().keys(key.name))} | `{key.name}` | {key.meaning} |"


def _lists() -> Iterator[str]:
    yield from ("", "| List | Fields | Flags | Orders |", "|---|---|---|---|")
    with open_scratch_lab(clock=utc_now, environ={}) as lab:
        for name, path in _LISTS.items():
            listing = attrgetter(path)(lab)
            cells = (listing.vocabulary.fields, listing.vocabulary.flags, listing.sorts)
            yield f"| `{name}` | {' | '.join(map(_quoted, cells))} |"


def _quoted(words: Iterable[str]) -> str:
    return " ".join(f"`{word}`" for word in words)


def _one_line(text: str) -> str:
    return " ".join(text.replace("\b", "").split())


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
