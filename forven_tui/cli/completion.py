"""`forven-tui completion`."""

import click
from click.shell_completion import get_completion_class

from forven_tui.cli.kit import Invocation, lab_command


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@lab_command
def completion(invocation: Invocation, shell: str) -> None:
    """Print the script that completes commands and options.

    \b
    bash, zsh:  eval "$(forven-tui completion bash)"
    fish:       forven-tui completion fish | source
    """
    completer = get_completion_class(shell)
    assert completer is not None
    program = click.get_current_context().find_root().command
    script = completer(program, {}, "forven-tui", "_FORVEN_TUI_COMPLETE").source()
    invocation.show({"shell": shell, "script": script}, script)
