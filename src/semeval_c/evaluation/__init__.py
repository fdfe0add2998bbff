"""Metrics, the bootstrap and the format check. Nothing here imports torch."""
