"""A training run's log of each epoch: its record in the config, its CSV and plot, and experiment trackers."""
