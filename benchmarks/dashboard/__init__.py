"""The installed dashboard on a real pseudo-terminal, beside other Textual programs."""
