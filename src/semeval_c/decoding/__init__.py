"""From a model's evidence and its calibration to the one answer. NumPy alone, and no model is known here."""
