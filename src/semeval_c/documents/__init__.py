"""This package extracts the visible text of the files that people hand in. It is the first step of `detect`.

`listing` finds the files in folders and zips. `reading` picks a reader for each file. Every reader writes into a
`builder.DocumentBuilder`, which gives the `Document`.
"""
