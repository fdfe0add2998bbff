"""Argument parsing and printing. Heavy libraries are imported inside the command that needs them."""
