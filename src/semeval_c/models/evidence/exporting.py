"""From a fine-tuned model's networks to the folder of graphs that `exported.py` runs."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from semeval_c.backbones.devices import resolve_device
from semeval_c.backbones.export import export, quantize, quantize_to_int4, wants_onnx
from semeval_c.backbones.graphs import cached, exported
from semeval_c.backbones.outliers import rescale, sample_text
from semeval_c.files.writing import write_json, write_text
from semeval_c.models.base import Model
from semeval_c.models.evidence.exported import BACKBONE, HEAD, READING, TOKENIZER, cues
from semeval_c.models.evidence.recipes import FineTuningSettings
from semeval_c.models.nn import lora
from semeval_c.text.document import Document


def write_graphs(model: Any, folder: Path) -> None:
    """It changes the networks for good: they go to the CPU in fp32, with their LoRA merged."""
    network = model.network.cpu().float().eval()
    members, first = network.members, network.members[0]
    before, after = first.backbone.wrapping
    lora.merge(network)

    def window(tokens: int) -> dict[str, Tensor]:
        return {"ids": torch.arange(5, 5 + tokens)[None], "shapes": torch.arange(tokens)[None] % 2}

    def backbone(ids: Tensor, shapes: Tensor) -> list[Tensor]:
        return [torch.cat([member.projection(member.read(ids, shapes)) for member in members])]

    def text(tokens: int) -> dict[str, Tensor]:
        found = cues(window(tokens)["ids"][0].numpy(), model.settings)
        return {"states": backbone(**window(tokens))[0], **{key: torch.from_numpy(found[key])[None] for key in found}}

    def head(states: Tensor, *others: Tensor) -> list[Tensor]:
        own, mask = dict(zip(("repeats", "phrases"), others, strict=False)), torch.ones_like(states[:1, :, 0])
        return [torch.cat([m.head.output(m.in_context(states[n : n + 1], own, mask)) for n, m in enumerate(members)])]

    if int4 := model.settings.packed and model.settings.int4:
        for member in members:
            member.model.set_input_embeddings(member.coded)
    if model.settings.in_int8:
        [sample] = model.encode([Document(sample_text())])
        ids = torch.tensor([[*before, *sample.inputs["ids"][: first.window], *after]])
        rescale(network, lambda: backbone(ids, torch.zeros_like(ids)))
    export(network, backbone, window, folder / BACKBONE)
    if int4:
        quantize_to_int4(folder / BACKBONE)
    elif model.settings.in_int8:
        quantize(folder / BACKBONE, embeddings=model.settings.packed)
    export(network, head, text, folder / HEAD)
    write_text(folder / TOKENIZER, first.backbone.plain.to_str())
    reading = {
        "window": first.window,
        "wrapping": first.backbone.wrapping,
        "shape": [len(members), 0, first.head.columns],
    }
    write_json(folder / READING, reading | {"decoders": [asdict(member.decoder) for member in members]})


def graphs_or_model(
    identity: object, settings: FineTuningSettings, device: str | None, in_torch: Callable[..., Model[Any]]
) -> Path | Model[Any]:
    """The cached graphs, exported now if need be; or, where torch is the better, the model that `in_torch` loads."""
    where = resolve_device(device or ("cpu" if settings.runtime == "onnx" else None))
    wanted = partial(wants_onnx, settings.runtime, settings.precision, where)
    if not wanted():
        return in_torch(device)
    if graphs := cached(identity):
        return graphs
    model: Any = in_torch("cpu", precision="fp32")
    model.settings = settings  # Loaded in fp32 for the export, which `precision` then tells whether to quantize.
    if not wanted(model.store.backbone.config.hidden_size):
        return model
    return exported(identity, "the model", partial(write_graphs, model)) or model
