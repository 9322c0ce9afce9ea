"""Where things are: the home, the user's folders and the files that ship with the program."""

import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path

from forven_tui.core.files import digest

APP_NAME = "forven-tui"
FORVEN_DATABASE = "forven.db"
OWN_DATABASE = "forven-tui.db"
SETTINGS_FILE = "forven-tui.toml"

_OLD_HOME_NAMES = ("~/.juddex", "~/.judex")


def find_home(given: Path | None = None, environ: Mapping[str, str] = os.environ) -> Path:
    """`--home`, else `FORVEN_HOME`, else `~/.forven`."""
    if given is not None:
        return _absolute(given)
    home = _absolute(environ.get("FORVEN_HOME", "").strip() or "~/.forven")
    # Forven itself sends its old names to the new one.
    return _absolute("~/.forven") if home in map(_absolute, _OLD_HOME_NAMES) else home


def short_path(path: Path) -> str:
    """With `~` for the user's own folder."""
    user = _absolute("~")
    return f"~/{path.relative_to(user)}" if path != user and path.is_relative_to(user) else str(path)


def is_inside(path: Path, folder: Path) -> bool:
    """Whatever links lead to either."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def attached_data_folder(home: Path, environ: Mapping[str, str]) -> Path:
    """Our own data about one Forven home, outside it."""
    real = home.resolve()
    label = re.sub(r"[^A-Za-z0-9]+", "-", real.name).strip("-")[:40] or "home"
    return _user_folder("data", environ) / "homes" / f"{label}-{digest(os.fsencode(real))[:16]}"


def config_folder(environ: Mapping[str, str] = os.environ) -> Path:
    return _user_folder("config", environ)


def theme_folders(environ: Mapping[str, str] = os.environ) -> tuple[Path, Path]:
    """The bundled themes, then the user's own."""
    return bundled("themes"), config_folder(environ) / "themes"


def bundled(name: str) -> Path:
    """`themes` or `sample_data`: inside the package when installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    installed = package / "_bundled" / name
    return installed if installed.is_dir() else package.parent / name


def python_command(module: str) -> list[str]:
    """Runs one of our modules in a child process, with nothing imported from the working directory."""
    return [sys.executable, "-P", "-m", module]


def _user_folder(kind: str, environ: Mapping[str, str]) -> Path:
    if stated := environ.get(f"XDG_{kind.upper()}_HOME", "").strip():
        return _absolute(stated) / APP_NAME
    import platformdirs

    return platformdirs.user_data_path(APP_NAME) if kind == "data" else platformdirs.user_config_path(APP_NAME)


def _absolute(path: str | Path) -> Path:
    return Path(os.path.abspath(os.path.expanduser(path)))


SKILLS_FOLDER = "quant-skills"
