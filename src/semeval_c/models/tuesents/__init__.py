"""The BiLSTMs of team TueSents at SemEval-2024 Task 8: over sentences, over characters, and both combined."""
