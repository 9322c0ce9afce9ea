"""The `Invocation` that every command receives, and the options and arguments that commands share."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from forven_tui.core.errors import InvalidInputError, StoreError
from forven_tui.core.times import Clock, utc_now

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab

#: Reading more than this from a pipe is refused.
MAX_STDIN_BYTES = 1_000_000

Callback = Callable[..., Any]

#: The `context_settings` of a command that takes prose, which may start with a dash: "-3% stops".
#: It has no `-h`, which Click would find inside "- hold".
FREE_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

_LONE_OPTION = re.compile(r"--[a-z][\w=-]*|-[a-z]")


@dataclass
class Invocation:
    """One run of the program. Commands receive it as their first argument."""

    home: Path | None = None
    json: bool = False
    ascii: bool = False
    theme: str | None = None
    clock: Clock = utc_now
    environ: Mapping[str, str] = field(default_factory=lambda: os.environ)

    @cached_property
    def lab(self) -> Lab:
        return self.closing(self.open_lab())

    @cached_property
    def current_lab(self) -> Lab:
        """The lab, with its index of skills and hypotheses brought up to date."""
        skills = self.lab.skills
        try:
            skills.refresh()
        except StoreError as error:
            from forven_tui.cli import output

            output.warn(f"Files that changed lately could not be indexed, so this may be out of date: {error}")
        return self.lab

    @cached_property
    def lab_with_runs(self) -> Lab:
        """The lab, with Forven's backtests read if it is a Forven home."""
        if self.lab.attached:
            from forven_tui.cli import output
            from forven_tui.cli.progress import progress_bar

            try:
                with progress_bar() as progress:
                    self.lab.mirror.refresh(progress)
                if trouble := self.lab.mirror.trouble:
                    output.warn(trouble)
            except StoreError as error:
                output.warn(f"Forven's latest backtests could not be read, so this may be out of date: {error}")
        return self.lab

    def open_lab(self) -> Lab:
        from forven_tui.lab.lab import open_lab

        return open_lab(self.home, clock=self.clock, environ=self.environ)

    def lab_created_if_absent(self) -> Lab:
        from forven_tui.lab.lab import open_or_create_lab

        self.lab = self.closing(open_or_create_lab(self.home, clock=self.clock, environ=self.environ))
        return self.lab

    def closing(self, lab: Lab) -> Lab:
        return click.get_current_context().find_root().with_resource(lab)

    def show(self, value: object, for_people: Callable[[], object] | str) -> None:
        """Print `value` as JSON, or else a sentence or whatever the function prints."""
        from forven_tui.cli import output

        if self.json:
            output.print_json(value)
        elif isinstance(for_people, str):
            output.say(for_people)
        else:
            for_people()


def remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        setattr(context.ensure_object(Invocation), str(option.name), value)


home_option = click.option(
    "--home",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    expose_value=False,
    callback=remember,
    help="The lab's folder. Default: $FORVEN_HOME, else ~/.forven.",
)
json_option = click.option(
    "--json", "json", is_flag=True, expose_value=False, callback=remember, help="Print one JSON value."
)
pass_invocation = click.make_pass_decorator(Invocation, ensure=True)


def lab_command(callback: Callback) -> Callback:
    """Add `--home` and `--json`, and pass the `Invocation` first. It goes right above the function."""
    return home_option(json_option(pass_invocation(callback)))


def group(name: str) -> Callable[[Callback], click.Group]:
    """A group of commands that also takes `--home` and `--json` before its subcommand."""
    return lambda callback: click.group(name)(home_option(json_option(callback)))


def list_options(callback: Callback) -> Callback:
    """Add `--filter`, `--sort`, `--reverse` and `--limit`, and pass them on as `query` and `limit`."""

    @click.option("--filter", "text", default="", help="As in the dashboard: 'rsi type:regime conf>=0.6'.")
    @click.option("--sort", metavar="ORDER", help="Another order; a wrong name lists the right ones.")
    @click.option("--reverse", is_flag=True, help="Reverse the order.")
    @click.option("--limit", type=click.IntRange(min=0), metavar="N", help="At most this many rows.")
    @wraps(callback)
    def with_query(*arguments: Any, text: str, sort: str | None, reverse: bool, **options: Any) -> Any:
        from forven_tui.core.listing import Query

        return callback(*arguments, query=Query(text, sort, reverse), **options)

    return with_query


def replacement_text(argument: str, way_to_clear: str) -> str:
    """As `text_or_stdin`, for text that overwrites. An empty pipe is more likely a failed command than a wish."""
    text = text_or_stdin(argument)
    if argument == "-" and not text.strip():
        raise InvalidInputError(f"Standard input is empty, so nothing was changed. To clear the note: {way_to_clear}")
    return text


def text_or_stdin(argument: str) -> str:
    """`-` reads standard input, less the newline that ends it."""
    if argument != "-":
        return argument
    from forven_tui.core.decoding import decode_text

    content = sys.stdin.buffer.read(MAX_STDIN_BYTES + 1)
    if len(content) > MAX_STDIN_BYTES:
        raise InvalidInputError(f"Standard input is over the limit of {MAX_STDIN_BYTES:,} bytes. Nothing was changed.")
    try:
        return decode_text(content).removesuffix("\n")
    except ValueError as error:
        raise InvalidInputError(f"Standard input: {error}.") from error


def text_argument(name: str) -> Callable[[Callback], Callback]:
    """An argument of a `FREE_TEXT` command."""
    return click.argument(name, callback=_unless_an_option)


def _unless_an_option(context: click.Context, _: click.Parameter, text: str | None) -> str | None:
    """A mistyped option must not be stored as if it were the text."""
    if text and _LONE_OPTION.fullmatch(text):
        raise click.NoSuchOption(text, ctx=context)
    return text
