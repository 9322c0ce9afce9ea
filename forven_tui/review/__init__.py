"""A verdict on each strategy name: whether it holds, whether its trading bears that out, and what to test next."""
