"""The HTTP routes, by subject. Each only parses, calls the lab and shapes the reply."""
