"""The constants of `token_scores.Constants` that `tools/fit_token_scores.py` fits. It writes this file."""

FITTED = {
    "entropy_weight": 1.05,
    "opening_nats": 2,
    "decorrelation": 0.0921,
    "human_predictability": -0.598,
    "human_novelty": -0.281,
    "human_std": 0.0683,
    "position_alpha": 2.86,
    "position_beta": 4,
    "sentence_start_nats": 2.18,
    "logit_weight": 0.0139,
    "new_domain_weight": 0.016,
}
