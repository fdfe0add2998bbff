"""Builds the corpus from public sources (sources -> records -> splits -> rows), and splices and generates texts."""
