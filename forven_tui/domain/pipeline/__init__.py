"""The gated pipeline: strategies, their gates, and what the brain decides about them."""
