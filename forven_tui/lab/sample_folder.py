"""A researcher's folder to practise on, copied from the sample data."""

from pathlib import Path

from forven_tui.core.errors import ConflictError
from forven_tui.core.files import explained
from forven_tui.core.places import bundled

#: Each strategy's name, and the rule that is its code.
_STRATEGIES = {
    "SnapBack_2": "snap_back",
    "BollingerFade_SPX": "bollinger_fade",
    "MacdFast_SPX": "macd_trend",
    "CentredFade": "centred_fade",
}
_FILES = {
    **{f"results/{name}.jsonl": f"evidence/{name}.jsonl" for name in _STRATEGIES},
    **{f"strategies/{name}.py": f"strategies/{rule}.py" for name, rule in _STRATEGIES.items()},
    "paper-trades/SnapBack_2.csv": "trades/SnapBack_2.csv",
}


def write_sample_folder(folder: Path) -> list[str]:
    data = bundled("sample_data")
    with explained(folder, "written to"):
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise ConflictError(f"{folder} is not an empty folder. Name a new one.")
        for name, source in _FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write((data / source).read_bytes())
    return [*_FILES]
