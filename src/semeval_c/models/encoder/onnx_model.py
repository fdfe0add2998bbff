"""Inference for the fine-tuned encoder with ONNX Runtime, which needs neither torch nor transformers.

`onnx_export.py` writes the network as two graphs. The backbone's graph reads one window of tokens, so that windows
can run on several cores. The head's graph reads the joined states of a whole text, and gives each token's logits.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from semeval_c.backbones.graphs import Graph
from semeval_c.backbones.runner import Runner
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.outputs import Array, BoundaryDecoder, Outputs, in_pieces, mean_logits, word_estimate
from semeval_c.errors import UsageError
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.config import ModelConfig
from semeval_c.models.encoder.settings import FineTuningSettings
from semeval_c.models.storage import copy_state
from semeval_c.text.document import Document
from semeval_c.text.lexical import repeat_distances, token_features
from semeval_c.text.subwords import Tokens, plain_tokenizer, tokenize

BACKBONE_FILE = "backbone.onnx"
HEAD_FILE = "head.onnx"
TOKENIZER_FILE = "tokenizer.json"
# It holds the window's size, the special tokens, the outputs' shape and each network's decoder.
METADATA_FILE = "reading.json"


def ngram_inputs(ids: Array, settings: FineTuningSettings) -> dict[str, Array]:
    """Return the n-gram features that the head reads beside the backbone's states, each (tokens, columns)."""
    if settings.phrase_buckets:
        return token_features(ids, settings.phrase_buckets)
    return {"repeats": repeat_distances(ids.astype(np.uint64))}


def token_inputs(tokens: Tokens, settings: FineTuningSettings) -> dict[str, Array]:
    """Return all the network's inputs for one text, in torch as in ONNX. Each has a row for each token."""
    inputs = {"ids": tokens.ids}
    if settings.capitals:
        inputs["shapes"] = tokens.shapes()
    return inputs | ngram_inputs(tokens.ids, settings)


class OnnxNetwork:
    """Runs the graphs in a folder that `export_network` wrote."""

    def __init__(self, folder: Path, settings: FineTuningSettings) -> None:
        metadata = json.loads((folder / METADATA_FILE).read_bytes())
        self.settings = settings
        self.runner = Runner(metadata["wrapping"], metadata["window"])
        self.empty_shape = metadata["shape"]
        self.decoders = [BoundaryDecoder(**values) for values in metadata["decoders"]]
        self.tokenizer = plain_tokenizer((folder / TOKENIZER_FILE).read_text("utf-8"))
        self.backbone = Graph(folder / BACKBONE_FILE)
        self.head = Graph(folder / HEAD_FILE)

    def _run_backbone(self, ids: Array, mask: Array, shapes: Array) -> list[Array]:
        """Return one window's states, (positions, networks, width)."""
        [states] = self.backbone(ids=ids, shapes=shapes)
        return [states.swapaxes(0, 1)]

    def _outputs(self, documents: Sequence[Document]) -> list[Outputs]:
        """Return each text's head outputs, (networks, tokens, columns)."""
        texts = tokenize(self.tokenizer, documents, self.settings.variant)
        text_inputs = [token_inputs(tokens, self.settings) for tokens in texts]
        # A graph that takes no shapes ignores them, so the ids can stand in.
        stacked = [np.stack([inputs["ids"], inputs.get("shapes", inputs["ids"])]) for inputs in text_inputs]
        window_states = self.runner.per_token(stacked, self._run_backbone)
        outputs = []
        for tokens, inputs, parts in zip(texts, text_inputs, window_states, strict=True):
            rows = np.zeros(self.empty_shape, np.float32)
            if parts:
                states = np.ascontiguousarray(np.concatenate(parts).swapaxes(0, 1))
                [rows] = self.head(states=states, **{name: values[None] for name, values in inputs.items()})
            outputs.append(Outputs(rows, tokens.word_offsets))
        return outputs

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        """Return each text's distribution over boundaries, with its word logits."""
        return [word_estimate(*mean_logits(self.decoders, outputs)) for outputs in in_pieces(documents, self._outputs)]


class OnnxModel(Model[FineTuningSettings]):
    """Serves the saved model in `folder` from the graphs in `graph_folder`, which is that folder or the cache."""

    def __init__(self, settings: FineTuningSettings, config: ModelConfig, folder: Path, graph_folder: Path) -> None:
        super().__init__(settings, config, "cpu")
        self.onnx_network = OnnxNetwork(graph_folder, settings)
        self.load_state(folder)

    def fit(self, data: TrainingData) -> None:
        raise UsageError("this model is trained already; give it as `start` to train it further")

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return self.onnx_network.estimate(documents)

    def save_state(self, folder: Path) -> None:
        copy_state(self.folder, self.config, folder)

    def load_state(self, folder: Path) -> None:
        self.folder = folder.resolve()
