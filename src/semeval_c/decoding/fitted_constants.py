"""The constants of `token_scores.Constants` that `tools/fit_token_scores.py` fits. It writes this file."""

FITTED = {
    "entropy_weight": 1.15,
    "opening_nats": 0.796,
    "decorrelation": 0.0726,
    "human_predictability": -0.577,
    "human_novelty": -0.198,
    "human_std": 0.0737,
    "position_alpha": 2.73,
    "position_beta": 3.7,
    "sentence_start_nats": 1.91,
    "logit_weight": 0.00693,
    "new_domain_weight": 0.01,
}
