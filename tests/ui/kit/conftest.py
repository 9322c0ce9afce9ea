import pytest

from tests.builders import write_skill


@pytest.fixture
def many(lab, home):
    """A lab of 150 skills, more than a list holds at once. `s-000` ranks first and `s-149` last."""
    for number in range(150):
        write_skill(home, f"s-{number:03}", round(0.9 - number / 200, 3), type=("regime", "combo")[number % 2])
    return lab


@pytest.fixture
def few(lab, home):
    for name, confidence in (("alpha", 0.8), ("beta", 0.6), ("gamma", 0.4)):
        write_skill(home, name, confidence)
    return lab
