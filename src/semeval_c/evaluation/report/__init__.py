"""The renderers of results: tables for the terminal, CSV, Markdown, LaTeX and HTML, and figures."""
