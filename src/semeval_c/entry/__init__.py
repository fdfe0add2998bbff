"""A competition entry: predicting a file, building the upload with its manifest, and scoring it."""
