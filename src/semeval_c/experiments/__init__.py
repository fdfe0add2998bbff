"""Whole workflows: a submission, a comparison, the RoFT study."""
