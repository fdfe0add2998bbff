"""Builds the labelled corpus from public sources, and makes labelled texts from a user's by splicing or generating.

`build.py` runs the corpus's steps in order. `sources.py` lists the sources and `fetch.py` downloads them. `readers/`
turns them into cleaned records, and `split.py` assigns those to splits. `pipeline.py` then has `rows/` make the rows,
with labels from `aligning.py` and cuts from `mixing.py`. `splice.py` and `generation.py` serve the other two commands.
"""
