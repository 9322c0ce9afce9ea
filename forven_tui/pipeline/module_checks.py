"""Whether a strategy's module loads. Its code never runs in this process."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from forven_tui.gates.rules import ModuleCheck, ModuleState
from forven_tui.gates.settings import GatesSettings

_LARGEST_MODULE = 5_000_000
#: A module that calls `exit(0)` has not loaded, so success needs a status of its own.
_SUCCEEDED = 73
#: Nothing is imported from the working folder, and the child keeps the time limit too, in case this process is gone.
_PROLOGUE = """
import sys
sys.path[:] = filter(None, sys.path)
import signal
if hasattr(signal, "alarm"):
    signal.alarm({seconds})
"""
#: All that a strategy's code is given. Any other variable may hold a key to an exchange.
_ENVIRONMENT = re.compile(
    r"PATH|HOME|USER|LOGNAME|LANG|LC_[A-Z]+|TZ|TMPDIR|(?:DY)?LD_LIBRARY_PATH"
    r"|PYTHON(?:PATH|HOME|USERBASE)|VIRTUAL_ENV|CONDA_PREFIX|PYENV_(?:ROOT|VERSION)"
)
_COMPILE = f"""
import os, sys
compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec")
os._exit({_SUCCEEDED})
"""
_IMPORT = f"""
import hashlib, importlib.util, os, sys
source = open(sys.argv[1], "rb").read()
if hashlib.sha256(source).hexdigest() != sys.argv[2]:
    sys.exit("it changed while it was checked")
folder, file = os.path.split(sys.argv[1])
name = file[:-3]
while os.path.isfile(os.path.join(folder, "__init__.py")) and os.path.basename(folder).isidentifier():
    folder, package = os.path.split(folder)
    name = package + "." + name
spec = importlib.util.spec_from_file_location(name, sys.argv[1])
sys.path[:0] = [os.path.dirname(sys.argv[1]), folder]
os.chdir(sys.path[0])
del sys.argv[1:]
sys.modules[name] = module = importlib.util.module_from_spec(spec)
exec(compile(source, spec.origin, "exec"), vars(module))
os._exit({_SUCCEEDED})
"""


class ImportResult(NamedTuple):
    #: Of the code that was tried.
    digest: str
    #: Empty if it imported.
    problem: str


class ModuleChecks:
    """Remembers what compiled by its content, so a write can reuse what was found before it."""

    def __init__(self, home: Path, rules: GatesSettings) -> None:
        self._home = home
        self._rules = rules
        self._compiled: dict[str, ModuleCheck] = {}

    def check(self, module: str | None) -> ModuleCheck:
        """Compile it."""
        if not module or not module.lower().endswith(".py"):
            return ModuleCheck(ModuleState.NOT_PYTHON)
        path = self._home / module
        try:
            if not path.is_file():
                return ModuleCheck(ModuleState.UNREADABLE, f"there is no file {path}")
            if path.stat().st_size > _LARGEST_MODULE:
                return ModuleCheck(ModuleState.UNREADABLE, f"{path} is larger than 5 MB")
            source = path.read_bytes()
        except OSError as error:
            return ModuleCheck(ModuleState.UNREADABLE, f"{path}: {error.strerror}")
        digest = hashlib.sha256(source).hexdigest()
        if digest not in self._compiled:
            self._compiled[digest] = self._compile(path, source, digest)
        return replace(self._compiled[digest], path=os.path.abspath(path))

    def try_import(self, module: str, approved_digest: str = "") -> ImportResult:
        """Run the very bytes that were checked, in a child process. That may take long: never call this in a write."""
        digest = approved_digest or self.check(module).digest
        _, problem = self._run(_IMPORT, os.path.abspath(self._home / module), digest)
        if problem.startswith(("ModuleNotFoundError", "ImportError")):
            problem += ". Set gates.interpreter to the Python that has its packages"
        return ImportResult(digest, problem)

    def signature(self, modules: Iterable[str]) -> str:
        """Changes when any of these files does, without reading them."""
        marks = []
        for module in modules:
            with suppress(OSError):
                stat = os.stat(os.path.join(self._home, module))
                marks.append((module, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size))
        return hashlib.sha256(repr(sorted(marks)).encode()).hexdigest()[:16]

    def _compile(self, path: Path, source: bytes, digest: str) -> ModuleCheck:
        try:
            with warnings.catch_warnings(action="ignore"):
                compile(source, path.name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            if not self._rules.interpreter:
                line = getattr(error, "lineno", None)
                cause = getattr(error, "msg", None) or str(error) or "too deeply nested"
                problem = f"line {line}: {cause}" if line else cause
                return ModuleCheck(ModuleState.BROKEN, problem, digest)
            # The strategy's own Python may know newer syntax than ours.
            answered, problem = self._run(_COMPILE, os.path.abspath(path))
            if problem:
                state = ModuleState.BROKEN if answered else ModuleState.UNREADABLE
                return ModuleCheck(state, problem, digest)
        return ModuleCheck(ModuleState.COMPILES, digest=digest)

    def _run(self, script: str, *arguments: str) -> tuple[bool, str]:
        """Whether the interpreter gave an answer at all, and what went wrong."""
        from forven_tui.core.programs import run_program

        script = _PROLOGUE.format(seconds=int(self._rules.import_timeout_seconds) + 2) + script
        result = run_program(
            [self._rules.interpreter or sys.executable, "-B", "-c", script, *arguments],
            self._rules.import_timeout_seconds,
            folder=self._home,
            environment={name: value for name, value in os.environ.items() if _ENVIRONMENT.fullmatch(name)},
        )
        if result.status == _SUCCEEDED:
            return True, ""
        if result.status == 0:
            return True, "it ended the program while being imported"
        return result.status is not None, result.message or f"exit status {result.status}"
