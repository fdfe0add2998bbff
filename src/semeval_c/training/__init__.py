"""Splitting, fitting, calibrating, adapting and cross-validating: written once, for any model."""
