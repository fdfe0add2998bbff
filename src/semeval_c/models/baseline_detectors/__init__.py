"""Published baseline detectors, which need no training file: zero-shot scores, and pretrained text classifiers."""
