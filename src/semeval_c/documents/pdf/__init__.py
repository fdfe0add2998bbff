"""This package reads a PDF's text layer with PDFium, and rebuilds its paragraphs by rule-based layout analysis.

`page` gives a page's visible words, `lines` puts them in reading order, and `paragraphs` joins the lines. `reader`
runs the three in turn. There is no OCR.
"""
