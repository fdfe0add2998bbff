"""Texts from the files that people hand in: plain, Word and PDF."""
