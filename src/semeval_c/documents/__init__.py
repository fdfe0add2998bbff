"""Texts from the files that people hand in, and from their folders and zips."""
