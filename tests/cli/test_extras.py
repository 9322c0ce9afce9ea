"""The program without its optional packages."""

import subprocess
import sys

import pytest

OPTIONAL = ("fastapi", "starlette", "pydantic", "uvicorn", "mcp", "openai", "anthropic")
PROVIDER = '[[models.providers]]\nname = "a"\napi = "openai"\nmodel = "m"\ninput_price = 0\noutput_price = 0\n'


def without_extras(*arguments):
    hidden = f"import sys; sys.modules.update(dict.fromkeys({OPTIONAL}))"
    command = [sys.executable, "-c", f"{hidden}; from forven_tui.cli.main import main; main()", *arguments]
    return subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)


@pytest.mark.parametrize(("command", "extra"), [("serve", "server"), ("mcp", "mcp"), ("models run", "llm")])
def test_a_command_says_what_to_install(lab, command, extra):
    (lab.home / "forven-tui.toml").write_text(PROVIDER)
    result = without_extras(*command.split())
    assert (result.returncode, result.stdout) == (1, "")
    assert f'pip install ".[{extra}]"' in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("command", ["--help", "brain run", "models status"])
def test_the_rest_works_without_importing_any_of_them(lab, command):
    (lab.home / "forven-tui.toml").write_text(PROVIDER)
    result = without_extras(*command.split())
    assert (result.returncode, result.stderr) == (0, "")
