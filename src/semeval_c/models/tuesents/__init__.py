"""The TueSents system: sentence, character and combined LSTMs."""
