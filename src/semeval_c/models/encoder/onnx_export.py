"""Exports the fine-tuned encoder's torch network to the two ONNX graphs that `onnx_model.py` runs.

LoRA is merged into the weights first. The backbone's graph may then get post-training quantization, to int8 or to
4-bit weights, after its outlying activations are rescaled. The small graph of the head stays in fp32.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from semeval_c.backbones.export import export, quantize, quantize_to_int4
from semeval_c.backbones.outliers import rescale, sample_text
from semeval_c.files.writing import write_json, write_text
from semeval_c.models.encoder.onnx_model import BACKBONE_FILE, HEAD_FILE, METADATA_FILE, TOKENIZER_FILE, ngram_inputs
from semeval_c.models.nn import lora
from semeval_c.text.document import Document

# The dummy inputs for tracing start at this id, past the special tokens of the usual vocabularies.
_FIRST_DUMMY_ID = 5


def _dummy_window(tokens: int) -> dict[str, Tensor]:
    """Return inputs of that length for tracing the backbone, each (1, tokens)."""
    positions = torch.arange(tokens)[None]
    return {"ids": positions + _FIRST_DUMMY_ID, "shapes": positions % 2}


def export_network(model: Any, folder: Path) -> None:
    """Write the graphs, tokenizer and metadata of a `FineTuned` model into the folder.

    The model's network is changed for good: it moves to the CPU in fp32, and can learn no more.
    """
    settings = model.settings
    network = model.network.cpu().float().eval()
    members = network.members  # Those of the seed ensemble, which share a tokenizer and all sizes.
    first = members[0]
    lora.merge(network)

    def run_backbone(ids: Tensor, shapes: Tensor) -> list[Tensor]:
        """Map one window's ids, (1, tokens), to projected states, (networks, tokens, width)."""
        return [torch.cat([member.projection(member.hidden_states(ids, shapes)) for member in members])]

    def run_head(states: Tensor, *ngram_features: Tensor) -> list[Tensor]:
        """Map one text's states, (networks, tokens, width), to outputs, (networks, tokens, columns)."""
        inputs = dict(zip(("repeats", "phrases"), ngram_features, strict=False))
        mask = torch.ones_like(states[:1, :, 0])
        outputs = []
        for index, member in enumerate(members):
            outputs.append(member.head.output(member.contextualize(states[index : index + 1], inputs, mask)))
        return [torch.cat(outputs)]

    def dummy_text(tokens: int) -> dict[str, Tensor]:
        """Return inputs of that length for tracing the head."""
        window = _dummy_window(tokens)
        [states] = run_backbone(**window)
        features = ngram_inputs(window["ids"][0].numpy(), settings)
        return {"states": states} | {name: torch.from_numpy(values)[None] for name, values in features.items()}

    in_int4 = settings.packed and settings.int4  # `packed` means that the folder stores only the quantized ONNX.
    if in_int4:  # Swap in the product-quantized token embeddings.
        for member in members:
            member.model.set_input_embeddings(member.coded)
    if settings.in_int8:
        [sample] = model.encode([Document(sample_text())])
        opening_ids, closing_ids = first.backbone.special_ids
        ids = torch.tensor([[*opening_ids, *sample.inputs["ids"][: first.window], *closing_ids]])
        rescale(network, lambda: run_backbone(ids, torch.zeros_like(ids)))

    export(network, run_backbone, _dummy_window, folder / BACKBONE_FILE)
    if in_int4:
        quantize_to_int4(folder / BACKBONE_FILE)
    elif settings.in_int8:
        quantize(folder / BACKBONE_FILE, embeddings=settings.packed)
    export(network, run_head, dummy_text, folder / HEAD_FILE)

    write_text(folder / TOKENIZER_FILE, first.backbone.plain_tokenizer.to_str())
    metadata = {
        "window": first.window,
        "wrapping": first.backbone.special_ids,
        "shape": [len(members), 0, first.head.columns],  # Of the outputs for a text with no tokens.
        "decoders": [asdict(member.decoder) for member in members],
    }
    write_json(folder / METADATA_FILE, metadata)
