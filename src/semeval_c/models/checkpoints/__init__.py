"""Runs a token classifier that was trained elsewhere, and saved in the format of Hugging Face transformers."""
