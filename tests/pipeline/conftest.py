import pytest

from tests.pipeline.bench import Bench


@pytest.fixture
def bench(home, clock):
    made = Bench(home, clock)
    yield made
    made.lab.close()
