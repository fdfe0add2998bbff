"""The trivial baselines, and the organisers'."""
