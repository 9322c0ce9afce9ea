"""Whether a strategy's module loads. Its code never runs in this process."""

from __future__ import annotations

import hashlib
import os
import sys
import warnings
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from forven_tui.domain.pipeline.assessment import ModuleCheck, ModuleState
from forven_tui.domain.settings import Settings

_LARGEST_MODULE = 5_000_000
#: A module that calls `exit(0)` has not loaded, so success needs a status of its own.
_SUCCEEDED = 73
#: The child keeps the time limit too, in case this process is gone by then.
_ALARM = """
import signal
if hasattr(signal, "alarm"):
    signal.alarm({seconds})
"""
_COMPILE = f"""
import os, sys
compile(open(sys.argv[1], "rb").read(), sys.argv[1], "exec")
os._exit({_SUCCEEDED})
"""
_IMPORT = f"""
import importlib, importlib.util, os, sys
folder, file = os.path.split(sys.argv[1])
name = file[:-3]
while os.path.isfile(os.path.join(folder, "__init__.py")) and os.path.basename(folder).isidentifier():
    folder, package = os.path.split(folder)
    name = package + "." + name
spec = importlib.util.spec_from_file_location(name, sys.argv[1])
sys.path[:0] = [os.path.dirname(sys.argv[1]), folder]
del sys.argv[1:]
sys.modules[name] = module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
os._exit({_SUCCEEDED})
"""


class ImportResult(NamedTuple):
    #: Of the code that was tried.
    digest: str
    #: Empty if it imported.
    problem: str


class ModuleChecks:
    """Remembers what compiled by its content, so a write can reuse what was found before it."""

    def __init__(self, home: Path, settings: Settings) -> None:
        self._home = home
        self._rules = settings.gates
        self._hidden = settings.models.key_variables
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
        return self._compiled[digest]

    def try_import(self, module: str) -> ImportResult:
        """Import it in a child process, which may take long: never call this in a write."""
        digest = self.check(module).digest
        return ImportResult(digest, self._run(_IMPORT, self._home / module)[1])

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
            answered, problem = self._run(_COMPILE, path)
            if problem:
                state = ModuleState.BROKEN if answered else ModuleState.UNREADABLE
                return ModuleCheck(state, problem, digest)
        return ModuleCheck(ModuleState.COMPILES, digest=digest)

    def _run(self, script: str, path: Path) -> tuple[bool, str]:
        """Whether the interpreter gave an answer at all, and what went wrong."""
        from forven_tui.lab.pipeline.child_process import run_child

        script = _ALARM.format(seconds=int(self._rules.import_timeout_seconds) + 2) + script
        result = run_child(
            [self._rules.interpreter or sys.executable, "-B", "-c", script, str(path.absolute())],
            self._rules.import_timeout_seconds,
            folder=path.parent,
            # An agent may have written this code. The operator's key decides approvals, and a provider's costs money.
            environment={k: v for k, v in os.environ.items() if not k.startswith("FORVEN_") and k not in self._hidden},
        )
        if result.status == _SUCCEEDED:
            return True, ""
        if result.status == 0:
            return True, "it ended the program while being imported"
        return result.status is not None, result.message or f"exit status {result.status}"
