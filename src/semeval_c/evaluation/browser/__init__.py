"""The error browser: one self-contained HTML page on which to see where, and why, systems miss the boundary."""
