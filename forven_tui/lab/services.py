"""Keeps a lab's services in step with its settings: each is built on first use, and again once those change."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from forven_tui.core.errors import InvalidInputError, LabError
from forven_tui.lab.settings import Settings
from forven_tui.lab.settings_file import read_settings

T = TypeVar("T")

_SAVE_SECONDS = 0.3


class Services:
    def __init__(self, settings: Settings, files: tuple[Path, ...]) -> None:
        self.settings = settings
        self.settings_files = files
        #: Held while services give way to those of new settings.
        self.adopting = threading.Lock()
        self._changing_settings = threading.Lock()
        #: Each ends the background work of a service.
        self.service_stops: list[Callable[[], None]] = []

    def follow_settings(self) -> bool:
        """Take up what was changed by hand or by another process, if two looks agree: a save may be half done."""
        with self._changing_settings:
            try:
                if (found := read_settings(*self.settings_files)) != self.settings:
                    time.sleep(_SAVE_SECONDS)
                    if read_settings(*self.settings_files) == found:
                        self._adopt(found)
                        return True
            except LabError as error:
                raise InvalidInputError(f"{error} Here the earlier settings stay in use.") from error
        return False

    def _write_setting(self, name: str, value: object, seen: Settings | None) -> None:
        from forven_tui.lab.settings_writer import write_setting

        with self._changing_settings:
            self._adopt(write_setting(self.settings_files, name, value, seen or self.settings))

    def _adopt(self, settings: Settings) -> None:
        if settings == self.settings:
            return
        with self.adopting:
            self.settings, stops = settings, [self.service_stops.pop() for _ in range(len(self.service_stops))]
            for name, member in vars(type(self)).items():
                if isinstance(member, Service) and not isinstance(member, LastingService):
                    vars(self).pop(name, None)
        for stop in stops:
            stop()


class Service(Generic[T]):
    """As `cached_property`, but threads that race all get the first one's, and none is kept whose settings are past."""

    def __init__(self, build: Callable[[Any], T]) -> None:
        self._build = build

    def __get__(self, lab: Services, _owner: type[Services]) -> T:
        while True:
            settings, name = lab.settings, self._build.__name__
            service = self._build(lab)
            with lab.adopting:
                if lab.settings is settings:
                    return cast("T", vars(lab).setdefault(name, service))


class LastingService(Service[T]):
    """It outlasts a change of settings, since it keeps none."""
