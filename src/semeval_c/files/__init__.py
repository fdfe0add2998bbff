"""Files: writing whole and only over our own, downloads, labelled files and tables."""
