"""Texts before any model reads them: words, sentences and subword tokens, and which parts are the writer's prose."""
