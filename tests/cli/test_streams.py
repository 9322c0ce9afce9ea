import os
import subprocess
import sys


def run(*arguments, redirect="", **environ):
    command = ["sh", "-c", f'"$@" {redirect}', "sh", sys.executable, "-m", "forven_tui", *arguments]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environ, check=False)


def test_a_closed_input_is_refused_and_not_read_as_empty(lab, cli):
    cli("memory", "set", "keep")
    result = run("memory", "set", "-", redirect="<&-")
    assert (result.returncode, result.stderr[:7]) == (1, "Error: ")
    assert cli.json("memory", "show")["body"] == "keep"


def test_a_command_works_with_its_output_closed(lab, cli):
    cli("lessons", "add", "chop", "Wait.")
    result = run("lessons", "list", redirect=">&-")
    assert (result.returncode, result.stderr) == (0, "")


def test_an_ascii_terminal_gets_stand_ins(lab, cli):
    cli("memory", "set", "paper → live 均")
    assert run("memory", "show", PYTHONIOENCODING="ascii").stdout == "paper > live ?\n"
