"""Opens a saved fine-tuned encoder in the faster runtime: ONNX Runtime or torch.

A folder that holds quantized ONNX runs from it. For a folder of torch weights, the graphs are exported once and
kept in the cache. Importing torch takes seconds, so it is put off until it is known to be needed.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from semeval_c.backbones.graphs import cached, exported
from semeval_c.models.base import Model
from semeval_c.models.config import ModelConfig
from semeval_c.models.encoder.onnx_model import BACKBONE_FILE, OnnxModel
from semeval_c.models.encoder.settings import FineTuningSettings
from semeval_c.version import code_version

# It loads the folder's torch weights, under these settings and on this device.
TorchLoader = Callable[[FineTuningSettings, str | None], Model[Any]]


def open_fastest(
    folder: Path, settings: FineTuningSettings, config: ModelConfig, device: str | None, load_in_torch: TorchLoader
) -> Model[Any]:
    """Return the saved model in the runtime that suits its settings and the device."""
    if BACKBONE_FILE in config.files:
        return OnnxModel(settings, config, folder, folder)
    revisions = [backbone.revision for backbone in config.backbones]
    cache_key = (config.files, config.settings, settings.in_int8, revisions, code_version("models/encoder"))
    needs_no_torch = settings.runtime == "onnx" and device in (None, "cpu")
    if needs_no_torch and (graph_folder := cached(cache_key)):
        return OnnxModel(settings, config, folder, graph_folder)

    from semeval_c.backbones.devices import resolve_device
    from semeval_c.backbones.export import wants_onnx
    from semeval_c.models.encoder.onnx_export import export_network

    torch_device = resolve_device("cpu" if needs_no_torch else device)
    if not wants_onnx(settings.runtime, settings.precision, torch_device):
        return load_in_torch(settings, device)
    graph_folder = cached(cache_key)
    if graph_folder is None:
        # The export needs the weights in fp32. The user's `precision` then says whether it is quantized.
        model: Any = load_in_torch(settings.model_copy(update={"precision": "fp32"}), "cpu")
        model.settings = settings
        if wants_onnx(settings.runtime, settings.precision, torch_device, model.store.backbone.config.hidden_size):
            graph_folder = exported(cache_key, "the model", partial(export_network, model))
        if graph_folder is None:  # The backbone is too narrow to gain, or the export failed.
            return model
    return OnnxModel(settings, config, folder, graph_folder)
