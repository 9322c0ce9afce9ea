"""Classifies files by name, to skip one or word an error. A name never picks an importer."""

from pathlib import PurePath

_DATABASES = (".db", ".sqlite", ".sqlite3")
_SIDE_FILES = ("wal", "shm", "journal")
_NEVER_READ = {
    suffix: reason
    for reason, suffixes in {
        "Program code, which is never run.": ".py .pyc .ipynb .cs .pine .sh .so .dll",
        "A pickle, which is never opened. Save the result as CSV or JSON.": ".pkl .pickle .joblib",
        "Binary data.": ".feather .parquet .h5 .npy .npz .arrow .png .jpg .jpeg .gif .pdf",
        "A database's side file.": " ".join(f"{each}-{side}" for each in _DATABASES for side in _SIDE_FILES),
        "A file that is still being written.": ".tmp .part .partial .crdownload .swp",
    }.items()
    for suffix in suffixes.split()
}
_OF_RESULTS = frozenset({".json", ".jsonl", ".csv", ".tsv", ".zip", ".gz", ".fthypt"})


def why_never_read(path: PurePath) -> str | None:
    # Opening a database that this process has connected would drop SQLite's locks.
    if path.name in ("forven-tui.db", "forven.db"):
        return "A lab's database."
    if path.name.startswith("._"):
        return "A copy of another file's attributes, made by macOS."
    return _NEVER_READ.get(path.suffix.lower())


def is_database(path: PurePath) -> bool:
    return path.suffix.lower() in _DATABASES


def claims_to_be_a_result(path: PurePath) -> bool:
    return path.suffix.lower() in _OF_RESULTS


def is_prose(path: PurePath) -> bool:
    """It may quote a tool's headings without holding a result."""
    return path.suffix.lower() in (".log", ".md", ".rst", ".html")


def is_configuration(path: PurePath) -> bool:
    """freqtrade allows comments in these, which JSON does not."""
    return path.suffix.lower() == ".json" and "config" in path.stem.lower()


def why_never_entered(folder_name: str) -> str | None:
    if folder_name.startswith(".") or folder_name in ("__pycache__", "__MACOSX", "node_modules"):
        return "A hidden or generated folder. Name it to have it read."
    return None
