"""`cross-validate`: which settings to compare, their training and scoring, and the ablation table."""
