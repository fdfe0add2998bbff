"""Runs a transformer over a batch of texts of any length, with a sliding window.

A text that is longer than the window is cut into windows that overlap. Each token takes its output from the one window
in which it has the most context, so the results join up to exactly one vector for each token.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from semeval_c.backbones.pretrained import Pretrained
from semeval_c.models.nn.batching import Batch
from semeval_c.text.subwords import token_windows

# The windows in one forward pass, which bound the memory that a very long text takes.
_CPU_WINDOWS = 32
_GPU_WINDOWS = 256


def read_in_windows(
    backbone: Pretrained, batch: Batch, size: int, run: Callable[..., Tensor], width: int, pad_to: int = 0
) -> Tensor:
    """Return what `run` gives for each token of the batch, (texts, tokens, width), with zeros at padding.

    size: the most tokens of a text in a window, which then gets the backbone's special tokens round it.
    run: maps `ids`, `mask` and, if the examples have them, `shapes`, each (windows, tokens), to (windows, tokens,
        width).
    pad_to: the least length to pad the windows to.
    """
    device = batch.mask.device
    opening_tokens = len(backbone.wrapping[0])
    jobs = [(example, window) for example in batch.examples for window in token_windows(example.length, size)]
    windows_at_once = _CPU_WINDOWS if device.type == "cpu" else _GPU_WINDOWS
    kept_outputs = [torch.zeros(0, width, device=device)]
    for first in range(0, len(jobs), windows_at_once):
        chunk = jobs[first : first + windows_at_once]
        window_ids = [example.inputs["ids"][window.tokens] for example, window in chunk]
        ids, mask = backbone.inputs(window_ids, pad_to).values()
        inputs = {"ids": ids, "mask": mask}
        padded_tokens = ids.shape[1]
        if "shapes" in batch.inputs:
            window_shapes = [example.inputs["shapes"][window.tokens] for example, window in chunk]
            shapes = pad_sequence(window_shapes, batch_first=True)
            closing_tokens = padded_tokens - opening_tokens - shapes.shape[1]
            inputs["shapes"] = functional.pad(shapes, (opening_tokens, closing_tokens))
        outputs = run(**{name: values.to(device) for name, values in inputs.items()}).flatten(0, 1)
        # One gather for all windows: a slice for each would make the backward pass copy the outputs each time.
        kept_positions = []
        for index, (_, window) in enumerate(chunk):
            first_token = index * padded_tokens + opening_tokens
            kept_positions.append(torch.arange(first_token + window.kept.start, first_token + window.kept.stop))
        kept_outputs.append(outputs[torch.cat(kept_positions).to(device)])
    padded = torch.zeros(*batch.mask.shape, width, device=device)
    return padded.masked_scatter(batch.mask[..., None], torch.cat(kept_outputs))
