"""Documents: words, normalization, sentences and subword alignment."""
