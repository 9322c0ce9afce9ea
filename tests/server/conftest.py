import pytest

from tests.pipeline.conftest import bench
from tests.server.clients import OPERATOR_KEY, client_of

__all__ = ["bench"]


@pytest.fixture
def agent(bench):
    """A client of a server that has no keys."""
    bench.lab.skills.refresh()
    with client_of(bench.lab) as client:
        yield client


@pytest.fixture
def operator(bench):
    bench.lab.skills.refresh()
    with client_of(bench.lab, {"FORVEN_OPERATOR_KEY": OPERATOR_KEY}, {"X-Operator-Key": OPERATOR_KEY}) as client:
        yield client
