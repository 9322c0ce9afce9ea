"""The rules that a strategy must pass to enter each stage."""
