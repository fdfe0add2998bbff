"""Reads the public sources. A reader takes one source's files and returns cleaned `Record`s.

`tables/sources.tsv` names each source's reader, and `Source.read` finds it by that name.
"""
