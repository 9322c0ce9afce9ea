"""The project as users install it, away from the checkout."""

import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from tests.terminal import Terminal
from tests.test_tutorial import follow_the_commands, follow_the_keys

CHECKOUT = Path(__file__).parents[1]
PUBLISHED = ("pyproject.toml", "README.md", ".gitignore", "forven_tui", "themes", "sample_data")


def run(*command, cwd):
    done = subprocess.run([str(word) for word in command], cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_wheel(source):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
    return next((source / "dist").glob("*.whl"))


def as_git_url(source):
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", "commit", "-qm", "Test", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """Each test installs the project into it and removes it again; its dependencies stay."""
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", folder, cwd=folder)
    return folder


@pytest.mark.parametrize("packaged", [as_wheel, as_git_url])
def test_the_demo_and_the_tutorial_work_once_installed(packaged, environment, tmp_path, request):
    source, program = tmp_path / "source", environment / "bin" / "forven-tui"
    pip = partial(run, sys.executable, "-m", "pip", "--python", environment, "--quiet", cwd=tmp_path)
    source.mkdir()
    for name in PUBLISHED:
        (shutil.copytree if (CHECKOUT / name).is_dir() else shutil.copy)(CHECKOUT / name, source / name)
    pip("install", "--no-compile", packaged(source))
    request.addfinalizer(partial(pip, "uninstall", "--yes", "forven-tui"))
    shutil.rmtree(source)
    with Terminal([program, "demo", "--theme", "colour-blind"], cwd=tmp_path) as terminal:
        terminal.go_to("1", "failure-donchian-1d")
        terminal.send("5")
        terminal.wait_for("trade real money")
        terminal.send("q")
        assert terminal.wait_for_exit() == 0
    follow_the_commands(program, tmp_path)
    follow_the_keys(program, tmp_path)
    run(program, "init", cwd=tmp_path)
    for command, extra in (("serve", "server"), ("mcp", "mcp")):
        refused = subprocess.run([program, command], capture_output=True, text=True, check=False, input="", timeout=60)
        assert (refused.returncode, f"[{extra}]" in refused.stderr) == (1, True)
