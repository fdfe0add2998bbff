"""Makes labelled rows from records: for training, for the held-out splits, and for the proxy test sets."""
