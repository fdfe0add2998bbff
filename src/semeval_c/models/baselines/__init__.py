"""The trivial baselines, and the task organisers' token classifier."""
