"""Torch parts that know no model: batches, the sampler, the loop, evidence heads, blocks, phrase counts, LoRA."""
