"""The public data sets that the `download` command fetches, checks and converts."""
