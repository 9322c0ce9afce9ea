"""Ways to reach the dashboard: through an OpenSSH server on loopback, and inside tmux. Both are the test's own."""

import getpass
import os
import shlex
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.terminal import until

SSHD = "/usr/sbin/sshd"
_PASSED_ON = ("FORVEN_HOME", "FORVEN_API_URL", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "PYTHONPYCACHEPREFIX")


def _shell_line(command):
    settings = [f"{name}={os.environ[name]}" for name in _PASSED_ON if name in os.environ]
    return "exec " + shlex.join(["env", "LANG=C.UTF-8", *settings, *map(str, command)])


def _answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def _reserved_port():
    """Bound but not listening: the system gives it to nobody else, and a server that asks for it can have it."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@contextmanager
def through_ssh(folder):
    """Gives a function from a command to the `ssh` command that runs it."""
    if not (os.path.exists(SSHD) and shutil.which("ssh")):
        pytest.skip("OpenSSH's server is not installed")
    if os.geteuid() == 0:
        os.makedirs("/run/sshd", exist_ok=True)
    for name in ("host", "client"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    with _reserved_port() as port, _ssh_server(folder, port) as client:
        yield lambda command: [*client, "127.0.0.1", _shell_line(command)]


@contextmanager
def _ssh_server(folder, port):
    """Gives the `ssh` command, with its options, that this server lets in."""
    (folder / "known").write_text(f"[127.0.0.1]:{port} {(folder / 'host.pub').read_text()}")
    (folder / "config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nAuthorizedKeysFile {folder}/client.pub\n"
        "PidFile none\nStrictModes no\nUsePAM no\nPasswordAuthentication no\nKbdInteractiveAuthentication no\n"
    )
    client = ["ssh", "-tt", "-F", "none", "-p", port, "-i", folder / "client", "-e", "none", "-l", getpass.getuser()]
    for option in (f"UserKnownHostsFile={folder}/known", "IdentitiesOnly=yes", "IdentityAgent=none", "BatchMode=yes"):
        client += ["-o", option]
    with subprocess.Popen([SSHD, "-D", "-f", folder / "config", "-E", folder / "log"]) as server:
        try:
            until(lambda: _answers(port), "the SSH server")
            yield client
        finally:
            server.terminate()


@contextmanager
def inside_tmux():
    """Gives a function from a command to the `tmux` command that runs it, with tmux's default settings."""
    if not shutil.which("tmux"):
        pytest.skip("tmux is not installed")
    # A socket's path must be short.
    with tempfile.TemporaryDirectory() as folder:
        tmux = ["tmux", "-u", "-f", os.devnull, "-S", f"{folder}/socket"]

        def wrap(command):
            return [*tmux, "new-session", _shell_line(command)]

        wrap.end = lambda: subprocess.run([*tmux, "kill-server"], capture_output=True, check=False)
        try:
            yield wrap
        finally:
            wrap.end()


def processes_on(home):
    """The ids of living processes whose `FORVEN_HOME` is this home."""
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            if f"FORVEN_HOME={home}".encode() in environment.read_bytes().split(b"\0"):
                found.append(int(environment.parent.name))
    return found
