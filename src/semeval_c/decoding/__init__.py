"""Decodes a model's word logits into a calibrated `Prediction`. It is NumPy throughout, and imports no model.

Decoding does *detection* (is there machine text?) and *localization* (where does it start?) separately, because a new
domain shifts the logits' level, which harms the first far more than the second. A text passes through these in order:

1. `outputs.py` turns a network's outputs into an `Estimate`, which `boundary.py` defines: a distribution over the
   boundaries, and the word logits. It scores each boundary as a single change point, with `change_point.py`.
2. `token_scores.py`, for the model `surprisal`, adds a zero-shot change point that counts on out-of-distribution text,
   which `ood.py` tells from familiar text.
3. `span_decoder.py`, for a model that learned several spans, decodes the logits with the linear-chain CRF of `crf.py`.
4. `calibration.py` applies temperature scaling to localization, and Platt scaling to detection.
5. `prediction.py` applies the threshold, and picks the boundary, its interval and the spans. `notebook.py` shows them.
"""
