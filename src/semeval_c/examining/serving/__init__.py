"""Serves the web page of `serve`: a Flask application in `server`, run by Waitress in `listening`."""
