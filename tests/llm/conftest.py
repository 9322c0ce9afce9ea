import os
from collections.abc import Iterator

import pytest

from tests.llm.fake_provider import KEY, KEY_VARIABLE, FakeProvider, running_provider
from tests.pipeline.conftest import bench

__all__ = ["bench"]


@pytest.fixture
def fake(monkeypatch: pytest.MonkeyPatch) -> Iterator[FakeProvider]:
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    with running_provider() as server:
        yield server


@pytest.fixture
def without_proxies(monkeypatch: pytest.MonkeyPatch) -> pytest.MonkeyPatch:
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return monkeypatch
