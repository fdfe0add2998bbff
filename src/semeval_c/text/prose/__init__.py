"""Finds which parts of a text are the writer's own prose, how a model reads them, and when they cannot be judged."""
