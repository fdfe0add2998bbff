"""Rewrites a transformer's linear layers before export, so that int8 quantization survives their activation outliers.

ONNX Runtime's dynamic quantization has one scale for all of a layer's inputs. A few channels, and a few tokens, are
thirty times the size of the rest, and would leave those rounded to nothing. So the inputs are centred, the outlier
channels are kept in fp32, and each token gets its own scale. The last two are the mixed-precision decomposition and the
vector-wise scaling of LLM.int8() (Dettmers et al., 2022). On RoBERTa this cuts the error of int8 to a third.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

# One channel in this many stays in fp32, which is 8 of a base model's 768. More would be more exact, and slower.
_CHANNELS_PER_OUTLIER = 96
# Eight short model-written reviews. Any change to them changes every int8 model's output a little.
_CALIBRATION_TEXT = Path(__file__).parents[1] / "data" / "quantization-calibration.txt"


def sample_text() -> str:
    """Return the calibration text on which the outliers are found."""
    return _CALIBRATION_TEXT.read_text("utf-8")


class Rescaled(nn.Module):
    """Computes the same function as `layer`, with only centred inputs between -1 and 1 in its large matrix product.

    sample: (tokens, in_features) typical inputs, which give the channels' means and show which are outliers.
    """

    def __init__(self, layer: nn.Linear | Conv1D, sample: Tensor) -> None:
        super().__init__()
        # (out_features, in_features). GPT-2's `Conv1D` is a linear layer that stores its weight transposed.
        weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
        self.centre = sample.mean(0)
        n_outliers = max(weight.shape[1] // _CHANNELS_PER_OUTLIER, 1)
        self.outliers = (sample - self.centre).abs().amax(0).topk(n_outliers).indices
        self.is_ordinary = torch.ones_like(self.centre).index_fill(0, self.outliers, 0)
        self.weight = nn.Parameter((weight * self.is_ordinary).T.contiguous())
        # The quantizers in `export.py` know this weight by its name, and leave its product in fp32.
        self.outlier_weight = nn.Parameter(weight[:, self.outliers].T.contiguous())
        # The centre's share of the output is constant, so it joins the bias.
        self.bias = layer(self.centre)

    def forward(self, states: Tensor) -> Tensor:
        """Map (batch, tokens, in_features) to (batch, tokens, out_features)."""
        centred = states - self.centre
        ordinary = centred * self.is_ordinary
        token_scale = ordinary.abs().amax(-1, keepdim=True) + 1e-6
        from_outliers = centred.index_select(-1, self.outliers) @ self.outlier_weight
        return (ordinary / token_scale) @ self.weight * token_scale + from_outliers + self.bias


def linear_inputs(model: nn.Module, run: Callable[[], object]) -> dict[str, Tensor]:
    """Return the input that each linear layer gets, by the layer's name, when `run` passes a text through the model."""
    names = {layer: name for name, layer in model.named_modules() if isinstance(layer, nn.Linear | Conv1D)}
    inputs: dict[str, Tensor] = {}

    def record_input(layer: Any, arguments: tuple[Tensor, ...]) -> None:
        inputs[names[layer]] = arguments[0]

    hooks = [layer.register_forward_pre_hook(record_input) for layer in names]
    run()
    for hook in hooks:
        hook.remove()
    return inputs


@torch.no_grad()
def rescale(model: nn.Module, run: Callable[[], object]) -> None:
    """Replace the model's per-token linear layers by `Rescaled` ones, each fitted to its `linear_inputs`, in place."""
    for name, inputs in linear_inputs(model, run).items():
        if inputs.ndim == 3:  # A pooler's input has no token axis.
            layer: Any = model.get_submodule(name)
            model.set_submodule(name, Rescaled(layer, inputs[0]))
