"""One file a model, behind one contract and one folder format."""
