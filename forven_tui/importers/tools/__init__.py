"""One module per backtesting tool. A module put here is found without being listed anywhere.

Each has:

- `HEADINGS`: the column headings that it knows, spelled by `heading_key`. Together they decide
  where a table is in a file.
- `read(document)`: the runs, in the file's order, or None if the file is not this tool's. It
  raises `NotAResultError` for one of the tool's other files, and `UnreadableError` for damage.
- Optionally `FALLBACK = True`, to be asked only after every other module.
"""
