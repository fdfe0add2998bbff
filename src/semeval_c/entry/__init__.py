"""A competition entry: predicting a file, checking it, and the manifest."""
