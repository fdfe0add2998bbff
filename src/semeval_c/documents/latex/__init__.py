"""This package reads the text that a LaTeX source would print. Nothing is run, and no other file is opened.

`tokens` splits the source, `expansion` expands the writer's macros and conditionals, and `reader` walks the result.
"""
