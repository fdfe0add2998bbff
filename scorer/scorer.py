#!/usr/bin/env python3
"""Takes the place of the organisers' scorer.py."""

try:
    from semeval_c.cli.organisers import scorer
except ModuleNotFoundError:
    raise SystemExit("semeval-c is not installed here: run `make install`, then use .venv/bin/python") from None

if __name__ == "__main__":
    scorer()
