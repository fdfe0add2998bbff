"""What models with a network share: batches, the sampler, the loop, heads and blocks."""
