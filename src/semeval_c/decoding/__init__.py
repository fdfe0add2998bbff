"""From a model's word logits to a calibrated `Prediction`. It is NumPy throughout, and knows no model.

In the order in which a text passes through: `outputs` scores the boundaries from a network's outputs, with the help of
`change_point` and `token_scores`; `chain` decodes spans with the CRF of `crf`; `calibration` corrects the
probabilities; and `prediction` gives the answer.
"""
