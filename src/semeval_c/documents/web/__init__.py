"""This package reads the text that a browser would show of a web page. No script is run, and nothing is fetched."""
