"""What the models read off a text, and the cache for it."""
