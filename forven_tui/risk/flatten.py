"""Running the flatten command under a detached process, which keeps the time limit and saves the result.

Whatever then ends the reporter or its server does not end the flatten.
"""

import json
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from os import environ
from pathlib import Path

from forven_tui.core.errors import StoreError
from forven_tui.core.permissions import Actor
from forven_tui.core.places import OWN_DATABASE, python_command
from forven_tui.core.programs import run_program
from forven_tui.core.times import utc_now
from forven_tui.risk import state_file
from forven_tui.risk.rules import FLATTEN_DONE
from forven_tui.risk.settings import RiskSettings


def start_flatten(
    home: Path, rules: RiskSettings, environment: Mapping[str, str], lock: tuple[int, ...]
) -> Callable[[], str]:
    """The child keeps `lock` until it ends. The function returned waits for its result."""
    try:
        child = subprocess.Popen(
            [*python_command(__name__), home, json.dumps([rules.flatten_command, rules.flatten_timeout_seconds])],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            pass_fds=lock,
            start_new_session=True,
        )
    except OSError as error:
        failure = f"failed: could not start: {error.strerror}"
        return lambda: failure
    return lambda: child.communicate()[0].decode(errors="replace") or "failed: it was cut off"


def _flatten(home: Path, command: list[str], seconds: float) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: None)  # The command would inherit SIG_IGN.
    ran = run_program(command, seconds, folder=home, environment=environ)
    causes = ("" if ran.status is None else f"exit status {ran.status}", ran.message)
    result = FLATTEN_DONE if ran.status == 0 else ": ".join(filter(None, ("failed", *causes)))
    with suppress(StoreError), state_file.locked(home / state_file.STATE_LOCK):
        state_file.save(
            home, state_file.load_in_haste(home / OWN_DATABASE).with_flatten(result, utc_now(), Actor.SYSTEM)
        )
    sys.stdout.buffer.write(result.encode(errors="replace"))


if __name__ == "__main__":
    _flatten(Path(sys.argv[1]), *json.loads(sys.argv[2]))
