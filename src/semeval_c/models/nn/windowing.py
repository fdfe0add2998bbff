"""Reading a batch's tokens with a backbone, in overlapping windows, so that no text is too long."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from semeval_c.backbones.pretrained import Pretrained
from semeval_c.models.nn.batching import Batch
from semeval_c.text.subwords import token_windows

_AT_ONCE = {"cpu": 32}
_AT_ONCE_ELSEWHERE = 256


def read_in_windows(
    backbone: Pretrained, batch: Batch, size: int, read: Callable[..., Tensor], width: int, pad_to: int = 0
) -> Tensor:
    """For each token, the `width` values that `read` gives it. Padding gets zeros.

    `read` takes some windows' `ids` and `mask`, and their `shapes` if the examples have them.
    """
    device, offset = batch.mask.device, len(backbone.wrapping[0])
    pending = [(example, window) for example in batch.examples for window in token_windows(example.length, size)]
    step, kept = _AT_ONCE.get(device.type, _AT_ONCE_ELSEWHERE), [torch.zeros(0, width, device=device)]
    for first in range(0, len(pending), step):
        some = pending[first : first + step]
        ids, mask = backbone.inputs([example.inputs["ids"][window.tokens] for example, window in some], pad_to).values()
        inputs = {"ids": ids, "mask": mask}
        if "shapes" in batch.inputs:
            shapes = pad_sequence([example.inputs["shapes"][window.tokens] for example, window in some], True)
            inputs["shapes"] = functional.pad(shapes, (offset, ids.shape[1] - offset - shapes.shape[1]))
        starts = range(offset, ids.numel(), ids.shape[1])
        places = [torch.arange(at + w.kept.start, at + w.kept.stop) for at, (_, w) in zip(starts, some, strict=True)]
        places_there = torch.cat(places).to(device)
        kept.append(read(**{name: values.to(device) for name, values in inputs.items()}).flatten(0, 1)[places_there])
    return kept[0].new_zeros(*batch.mask.shape, width).masked_scatter(batch.mask[..., None], torch.cat(kept))
