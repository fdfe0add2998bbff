"""A competition entry: predicting a file, combining such files, building the upload with its manifest, and scoring."""
