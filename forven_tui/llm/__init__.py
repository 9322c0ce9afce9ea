"""Language model providers, fallback between them, and what each call costs."""
