"""`encoder`, `robust` and `compact` as ONNX graphs, which answer without torch or transformers."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from semeval_c.backbones.graphs import Graph, cached, on_all_cores
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.outputs import Array, Decoder, Outputs, in_pieces, mean_opinion, word_estimate
from semeval_c.errors import UsageError
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.card import Card
from semeval_c.models.evidence.recipes import FineTuningSettings
from semeval_c.models.folder import copy_state
from semeval_c.text.document import Document
from semeval_c.text.lexical import repeats, token_cues
from semeval_c.text.subwords import Tokens, Window, plain_tokenizer, token_windows, tokenize

BACKBONE, HEAD, TOKENIZER, READING = "backbone.onnx", "head.onnx", "tokenizer.json", "reading.json"


def cues(ids: Array, settings: FineTuningSettings) -> dict[str, Array]:
    """What the head reads beside the backbone's states."""
    buckets = settings.phrase_buckets
    return token_cues(ids, buckets) if buckets else {"repeats": repeats(ids.astype(np.uint64))}


def token_inputs(tokens: Tokens, settings: FineTuningSettings) -> dict[str, Array]:
    shapes = {"shapes": tokens.shapes()} if settings.capitals else {}
    return {"ids": tokens.ids, **shapes, **cues(tokens.ids, settings)}


class Graphs:
    """A folder that `exporting.py` wrote: a graph for a window's tokens, and one for all that follows it."""

    def __init__(self, folder: Path, settings: FineTuningSettings) -> None:
        reading, self.settings = json.loads((folder / READING).read_bytes()), settings
        self.window, self.wrapping, self.shape = reading["window"], reading["wrapping"], reading["shape"]
        self.decoders = [Decoder(**values) for values in reading["decoders"]]
        self.tokenizer = plain_tokenizer((folder / TOKENIZER).read_text("utf-8"))
        self.backbone, self.head = Graph(folder / BACKBONE), Graph(folder / HEAD)

    def _read(self, item: tuple[dict[str, Array], Window]) -> Array:
        (inputs, window), (before, after) = item, self.wrapping
        ids = np.array([[*before, *inputs["ids"][window.tokens], *after]])
        shapes = np.pad(inputs.get("shapes", inputs["ids"])[window.tokens], (len(before), len(after)))
        return self.backbone(ids=ids, shapes=shapes[None])[0][:, len(before) :][:, window.kept]

    def _outputs(self, documents: Sequence[Document]) -> list[Outputs]:
        texts = tokenize(self.tokenizer, documents, self.settings.variant)
        inputs = [token_inputs(tokens, self.settings) for tokens in texts]
        plans = [[(own, window) for window in token_windows(len(own["ids"]), self.window)] for own in inputs]
        states, outputs = iter(on_all_cores(self._read, [item for plan in plans for item in plan])), []
        for tokens, own, plan in zip(texts, inputs, plans, strict=True):
            rows = np.zeros(self.shape, np.float32)
            if plan:
                batch = {name: values[None] for name, values in own.items()}
                [rows] = self.head(states=np.concatenate([next(states) for _ in plan], 1), **batch)
            outputs.append(Outputs(rows, tokens.cuts))
        return outputs

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return [word_estimate(*mean_opinion(self.decoders, outputs)) for outputs in in_pieces(documents, self._outputs)]


class Exported(Model[FineTuningSettings]):
    """A saved model that runs from `graphs`."""

    def __init__(self, settings: FineTuningSettings, card: Card, folder: Path, graphs: Path) -> None:
        super().__init__(settings, card, "cpu")
        self.graphs = Graphs(graphs, settings)
        self.load_state(folder)

    def fit(self, data: TrainingData) -> None:
        raise UsageError("this model is trained already; give it as `start` to train it further")

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return self.graphs.estimate(documents)

    def save_state(self, folder: Path) -> None:
        copy_state(self.folder, self.card, folder)

    def load_state(self, folder: Path) -> None:
        self.folder = folder.resolve()


def open_fastest(
    folder: Path, settings: FineTuningSettings, card: Card, device: str | None, in_torch: Callable[..., Model[Any]]
) -> Model[Any]:
    """A saved model in the runtime that suits its settings and the device."""
    if BACKBONE in card.files:
        return Exported(settings, card, folder, folder)
    identity = (card.files, card.settings, settings.in_int8, [backbone.revision for backbone in card.backbones])
    if settings.runtime == "onnx" and device in (None, "cpu") and (graphs := cached(identity)):
        return Exported(settings, card, folder, graphs)
    from semeval_c.models.evidence.exporting import graphs_or_model

    found = graphs_or_model(identity, settings, device, in_torch)
    return Exported(settings, card, folder, found) if isinstance(found, Path) else found
