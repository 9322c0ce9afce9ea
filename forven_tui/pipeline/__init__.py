"""The brain, which moves strategies through their gates."""
