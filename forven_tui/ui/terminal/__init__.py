"""Everything that depends on the real terminal: input, encodings, signals, other programs."""
