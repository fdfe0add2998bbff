"""This project's own models: sequence taggers that give each word a logit for being machine-written."""
