"""Scoring predictions: the measures, their significance tests, one tidy table of results, and its renderers."""
