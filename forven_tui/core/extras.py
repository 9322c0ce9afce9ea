"""Optional parts of the program, each of which is installed as an extra."""


def install_advice(extra: str) -> str:
    return f'in the forven-tui checkout, run pip install ".[{extra}]" or, with pipx, pipx install --force ".[{extra}]"'
