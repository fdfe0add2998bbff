"""Examines real documents for someone who must act on the answer, such as a lecturer with a class's essays.

`examiner` runs the model and gives a `Finding` for each text. `terminal` and `pages` show findings, `detect` is the
command that writes them out, and `serving/` is the web page. `measuring/` checks a model on the user's own writers.
"""
