#!/usr/bin/env python3
"""Takes the place of the organisers' format_checker.py."""

try:
    from semeval_c.cli.organisers import format_checker
except ModuleNotFoundError:
    raise SystemExit("semeval-c is not installed here: run `make install`, then use .venv/bin/python") from None

if __name__ == "__main__":
    format_checker()
