"""The `forven-tui` command: a Click group that imports each subcommand when it is used."""

import codecs
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from forven_tui import __version__
from forven_tui.cli.dashboard import dashboard_options, open_dashboard
from forven_tui.cli.invocation import Invocation, home_option, json_option
from forven_tui.core.errors import LabError
from forven_tui.core.text import printable

#: Each command's module, in the order of the help. The Click object there has the command's name.
COMMANDS = {
    "demo": "admin",
    "sample": "admin",
    "init": "admin",
    "doctor": "admin",
    "backup": "admin",
    "skills": "skills",
    "hypotheses": "learning",
    "outcomes": "learning",
    "consolidate": "learning",
    "ingest": "ingest",
    "review": "runs",
    "runs": "runs",
    "memory": "memory",
    "lessons": "lessons",
    "context": "learning",
    "approvals": "approvals",
    "strategies": "strategies",
    "brain": "brain",
    "tasks": "tasks",
    "trades": "trades",
    "risk": "risk",
    "diversity": "strategies",
    "effectiveness": "effectiveness",
    "serve": "servers",
    "mcp": "servers",
    "models": "brain",
    "completion": "admin",
}

_IN_ASCII = "forven-tui-ascii"
_STAND_INS = {"→": ">", "“": '"', "”": '"', "…": "..."}


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"forven_tui.cli.{COMMANDS[cmd_name]}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (LabError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    "forven-tui", cls=_Program, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.version_option(__version__, prog_name="forven-tui")
@home_option
@json_option
@dashboard_options
@click.pass_context
def program(context: click.Context) -> None:
    """A terminal dashboard for a quant research lab that learns.

    With no command, it opens the dashboard on the lab at the home. New here? Try: forven-tui demo
    """
    if context.invoked_subcommand is None:
        invocation = context.ensure_object(Invocation)
        open_dashboard(invocation, invocation.open_lab)


def main() -> None:
    # Commands make many objects and little garbage: at the usual pace, collecting takes a sixth of their time.
    gc.set_threshold(50_000)
    _prepare_streams()
    try:
        program(prog_name="forven-tui")
    finally:
        gc.freeze()  # The interpreter's last collection takes as long as a quick command.


def _prepare_streams() -> None:
    """Output to a closed stream is dropped, and what a stream's encoding lacks gets a stand-in."""
    if sys.stdin is None:
        # Write-only, so that `-` is refused and not taken for empty text.
        sys.stdin = os.fdopen(os.open(os.devnull, os.O_WRONLY))
    codecs.register_error(_IN_ASCII, _stand_in)
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_WRONLY), "w"))
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(errors=_IN_ASCII)


def _stand_in(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(_STAND_INS.get(each, "?") for each in error.object[error.start : error.end]), error.end
