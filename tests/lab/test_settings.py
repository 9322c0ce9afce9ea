import pytest
from msgspec import structs

from forven_tui.core.errors import InvalidInputError
from forven_tui.lab.settings import Settings
from forven_tui.lab.settings_file import read_settings


@pytest.fixture
def read(tmp_path):
    def reading(text):
        (tmp_path / "settings.toml").write_text(text)
        return read_settings(tmp_path / "settings.toml")

    return reading


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[gates]\nmax_drawdown = 30", "gates.max_drawdown must be a number, above 0 and at most 1."),
        ("[memory]\ncap = 1.5", "memory.cap must be a whole number, at least 1."),
        ("[memory]\ncap = 9_000_000_000", "memory.cap must be a whole number, at least 1 and at most 1,000,000,000."),
        ("[brain]\nautonomy = 'on'", 'brain.autonomy must be "auto" or "manual".'),
        ("[ingest]\nwatch = 'results'", "ingest.watch must be a list, written [...]."),
        ("[ingest]\nwatch = [1]", "ingest.watch must be text in quotes."),
        ("[interface.keys]\ndown = 1", "interface.keys.* must be text in quotes."),
        ("learning = 1", "learning must be a table."),
        ("cap = 1", "unknown key cap. It belongs under [memory]."),
        ("[learning]\npromote_att = 1", "unknown key learning.promote_att. The nearest is learning.promote_at."),
        ("[[models.providers]]\nname = 'a'", "models.providers.api is missing."),
        ("[diversity]\nsoft_share = 0.9", "[diversity] soft_share must not be above hard_share."),
    ],
)
def test_a_fault_is_named_with_what_is_allowed(read, text, message):
    with pytest.raises(InvalidInputError) as refused:
        read(text)
    assert str(refused.value).endswith(f"settings.toml: {message}")


def test_every_number_is_bounded(read):
    for title, section in structs.asdict(Settings()).items():
        for name in (name for name, value in structs.asdict(section).items() if type(value) in (int, float)):
            for value in ("nan", "inf", "-inf", "true", 10**12, -(10**12)):
                with pytest.raises(InvalidInputError, match=f"{title}.{name} must be a"):
                    read(f"[{title}]\n{name} = {value}")
