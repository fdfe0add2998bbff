"""The field's own detectors, which need no training file. Naming one imports no torch."""
