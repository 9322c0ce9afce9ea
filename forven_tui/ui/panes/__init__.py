"""One module or package per pane; `ui.tabs` imports each on first use."""
