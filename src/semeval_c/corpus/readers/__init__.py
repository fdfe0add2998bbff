"""Reads the public sources. A reader takes one source's files and returns cleaned `Record`s."""
