"""Commands that parse, call the lab and print."""
