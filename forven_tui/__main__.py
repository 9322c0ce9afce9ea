"""`python -m forven_tui`."""

from forven_tui.cli.main import main

main()
