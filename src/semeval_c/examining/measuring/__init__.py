"""Measures and sets a model's false positive rate on texts by the user's own writers: `false-alarms`, `calibrate`."""
