"""Public sources, made into labelled files for training, calibration and testing."""
