"""What a file's name says. It can spare us a read or sharpen a message, but picks no importer."""

from pathlib import PurePath

_NEVER_READ = {
    suffix: reason
    for reason, suffixes in {
        "Program code, which is never run.": ".py .pyc .ipynb .cs .pine .sh .so .dll",
        "A pickle, which is never opened. Save the result as CSV or JSON.": ".pkl .pickle .joblib",
        "Binary data.": ".feather .parquet .h5 .npy .npz .arrow .png .jpg .jpeg .gif .pdf",
        "A database.": ".db .db-wal .db-shm .db-journal .sqlite .sqlite3 .sqlite-wal .sqlite-shm",
        "A file that is still being written.": ".tmp .part .partial .crdownload .swp",
    }.items()
    for suffix in suffixes.split()
}
_OF_RESULTS = frozenset({".json", ".jsonl", ".csv", ".tsv", ".zip", ".gz"})


def why_never_read(path: PurePath) -> str | None:
    """Databases are among these because opening a live one's file would drop SQLite's locks."""
    if path.name.startswith("._"):
        return "A copy of another file's attributes, made by macOS."
    return _NEVER_READ.get(path.suffix.lower())


def claims_to_be_a_result(path: PurePath) -> bool:
    return path.suffix.lower() in _OF_RESULTS


def is_prose(path: PurePath) -> bool:
    """It may quote a tool's headings without holding a result."""
    return path.suffix.lower() in (".log", ".md", ".rst", ".html")


def why_never_entered(folder_name: str) -> str | None:
    if folder_name.startswith(".") or folder_name in ("__pycache__", "__MACOSX", "node_modules"):
        return "A hidden or generated folder. Name it to have it read."
    return None
