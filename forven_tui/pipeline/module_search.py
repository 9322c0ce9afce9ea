"""Finds the file that defines a strategy, near the files that its runs came from. Files are read and never run."""

import ast
import os
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

_MOST_FOLDERS = 20
_MOST_FILES = 5000
_LARGEST_FILE = 5_000_000
_USUAL_FOLDERS = ("strategies", "user_data/strategies")


def find_modules(name: str, sources: Iterable[str], home: Path) -> list[str]:
    """The files with a class of that name, else those named for it."""
    folders = dict.fromkeys(Path(source).parent for source in sources if os.path.isabs(source))
    nearby = islice(_python_files([*folders][-_MOST_FOLDERS:], home), _MOST_FILES)
    files = sorted({os.path.realpath(each): each for each in nearby}.values())
    title = name.partition("(")[0].strip()  # backtesting.py appends the settings.
    named = [each for each in files if _letters(Path(each).stem) == _letters(title) != ""]
    return [each for each in files if _defines(each, title)] or named


def _python_files(folders: list[Path], home: Path) -> Iterator[str]:
    above = dict.fromkeys(each for folder in folders for each in (folder, folder.parent, folder.parent.parent))
    for top in (each / usual for each in (*above, home) for usual in _USUAL_FOLDERS):
        for folder, inner, names in islice(os.walk(top), _MOST_FILES):
            inner[:] = sorted(each for each in inner if not each.startswith((".", "__")))
            yield from _among(folder, names)
    for near in dict.fromkeys(each for folder in folders for each in (folder, folder.parent)):
        for folder, _, names in islice(os.walk(near), 1):
            yield from _among(folder, names)


def _among(folder: str, names: Iterable[str]) -> Iterator[str]:
    paths = (os.path.join(folder, name) for name in sorted(names) if name.endswith(".py"))
    return filter(os.path.isfile, paths)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _defines(path: str, name: str) -> bool:
    try:
        with open(path, "rb") as file:
            source = file.read(_LARGEST_FILE)
    except OSError:
        return False
    if not re.search(rb"(?m)^(?:\xef\xbb\xbf)?class\s+" + re.escape(name.encode()) + rb"\s*[(:\[]", source):
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            return any(isinstance(each, ast.ClassDef) and each.name == name for each in ast.parse(source).body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return True  # Its own Python may be newer than ours, and the gate says so if it is broken.
