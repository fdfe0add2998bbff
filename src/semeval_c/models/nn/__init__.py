"""What all models with a torch network share: examples and batches, the sampler, the training loop, and layers."""
