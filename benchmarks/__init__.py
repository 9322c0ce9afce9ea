"""Speed and survival, measured. Run one with `python -m benchmarks.NAME`."""
