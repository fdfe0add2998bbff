"""`surprisal`: a small network over frozen language models, pooled with the token scores of one."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.language_model import SCORES, LanguageModel
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.running import Precision, Runtime
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.decoding.outputs import Array, Outputs, in_pieces
from semeval_c.decoding.token_scores import contrast, familiar_ranges, missing_signs, pooled, step_terms
from semeval_c.files.splits import thinned
from semeval_c.models.base import TrainingData, buffers
from semeval_c.models.nn.backbones import pinned
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.blocks import DilatedConvolutions, SharedDropout, masked_mean
from semeval_c.models.nn.heads import Head
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.phrase_counts import Buckets, TokenCues, size_table
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import Rate, Share, TrainingSettings, Weight, items
from semeval_c.text.document import Document, Variant
from semeval_c.text.lexical import TOKEN_PHRASE_COLUMNS, token_cues
from semeval_c.text.subwords import tokenize

# The share of the training texts that would count as of another kind.
_STRANGE_SHARE = 0.01
# Scores against this many common tokens place a boundary as well as those against all.
_SCORED_VOCABULARY = 4096
_MOST_HELD_OUT = 1000


class SurprisalSettings(TrainingSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "fast": {"backbone": "distilbert/distilgpt2", "layer": "4"},
        "roft": {
            "backbone": "openai-community/gpt2,FacebookAI/roberta-base",
            "layer": "8,6",
            "token_scores": True,
            "pooling": False,
            "int8": False,
            "phrase_buckets": 1,
            "phrase_dropout": 0,
            "noise": 3.0,
            "judged": 300,
            "splices": 0,
            "crop": 4000,
            "epochs": 8,
            "networks": 1,
        },
    }

    networks: PositiveInt = 2
    epochs: PositiveInt = 14
    judged: NonNegativeInt = 0
    learning_rate: PositiveFloat = 2e-3
    # One backbone or several, and the layer to read from each.
    backbone: str = "distilbert/distilgpt2,FacebookAI/roberta-base"
    layer: Annotated[str, Field(pattern=r"^[1-9]\d*(,[1-9]\d*)*$", coerce_numbers_to_str=True)] = "4,6"
    # Pool the network's answer with a change point in the first backbone's token scores, if that is causal.
    pooling: bool = True
    # Also give the network those scores: each token's surprisal, entropy and rank.
    token_scores: bool = False
    # The size of the table that counts short runs of tokens; 1 leaves it nothing to tell.
    phrase_buckets: Buckets = "auto"
    # The share of the training texts that get no n-gram counts. If it is over 0, a new text gets none either
    # when too few of its n-grams are known: on another kind of text they mislead.
    phrase_dropout: Rate = 0.35
    variant: Variant = "normalized"
    precision: Precision = "auto"
    runtime: Runtime = "auto"
    # Run the backbones that give no scores in int8, where ONNX Runtime runs them and `precision` is `auto`.
    int8: bool = True
    width: PositiveInt = 64
    layers: PositiveInt = 4
    feature_dropout: Rate = 0.1
    dropout: Rate = 0.1
    # Training adds noise of this many standard deviations to every hidden value.
    noise: Weight = 1.5
    # States are centred on their text's own mean. This share of the training texts does not see that mean.
    mean_dropout: Share = 0.5
    # New splices in each epoch, for each training text.
    splices: Weight = 0.5
    # Train on random parts of at most this many words.
    crop: PositiveInt = 320
    unit_loss: Weight = 2.0
    distance_loss: Weight = 0.5
    # Find the two authors' mean evidence in each text, which holds up on other kinds of text.
    adaptive: bool = True

    @model_validator(mode="after")
    def _a_layer_for_each_backbone(self) -> Self:
        if not 0 < len(items(self.backbone)) <= len(items(self.layer)):
            raise ValueError("backbone must name a model, and layer must give a number for each one")
        return self


class Projection(nn.Module):
    """Standardises the wide frozen features, and maps them to a few values."""

    centre: Tensor
    scale: Tensor

    def __init__(self, settings: SurprisalSettings, hidden: int, width: int) -> None:
        super().__init__()
        self.noise, self.precision = settings.noise, settings.precision
        self.register_buffer("centre", torch.zeros(hidden))
        self.register_buffer("scale", torch.ones(hidden))
        self.weight = nn.Parameter(torch.randn(hidden, width) * 0.3)
        self.dropout = SharedDropout(settings.feature_dropout)

    def forward(self, features: Tensor) -> Tensor:
        # Scaling, dropout and noise are linear, so they are done to the weights and to the narrow result,
        # which costs a fraction of doing them to the features.
        weight = self.weight / len(self.weight) ** 0.5
        scaled = self.dropout(self.scale.expand(len(features), 1, -1)).transpose(1, 2) * weight
        dtype = compute_dtype(features.device, self.precision if self.training else "fp32")
        projected = (features.to(dtype) @ scaled.to(dtype)).float() - self.centre[None] @ scaled
        if self.training and self.noise:
            covariance = weight.T @ weight + 1e-5 * torch.eye(weight.shape[1], device=weight.device)
            projected = projected + self.noise * torch.randn_like(projected) @ torch.linalg.cholesky(covariance).T
        return projected


class SurprisalNetwork(Network):
    # The least share of known n-grams with which a text counts as of the kind trained on.
    familiar: Tensor
    # Those of the held-out texts, which say how far to trust this network on another.
    familiar_ranges: Tensor

    def __init__(self, settings: SurprisalSettings, hidden: int, scores: int) -> None:
        super().__init__()
        self.head = Head(settings.width, settings.unit_loss, settings.distance_loss, adaptive=settings.adaptive)
        self.mean_dropout, self.phrase_dropout = settings.mean_dropout, settings.phrase_dropout
        self.register_buffer("familiar", torch.zeros(()))
        self.register_buffer("familiar_ranges", torch.zeros(2, 2))
        self.projection = Projection(settings, hidden, settings.width)
        self.token_scores = nn.Linear(scores, settings.width) if scores else None
        self.tallies = TokenCues(int(settings.phrase_buckets), settings.width)
        self.level = nn.Linear(settings.width, settings.width, bias=False)
        self.context = DilatedConvolutions(settings.width, settings.layers, settings.dropout)

    def _counted(self, batch: Batch) -> Tensor | float:
        if not self.phrase_dropout:
            return 1.0
        known = masked_mean(self.tallies.known(batch.inputs), batch.mask)[:, None, None]
        return torch.rand_like(known) >= self.phrase_dropout if self.training else known >= self.familiar

    def states(self, batch: Batch) -> Tensor:
        vectors = self.projection(batch.inputs["hidden"]) + self.tallies(batch.inputs, self._counted(batch))
        if self.token_scores is not None:
            vectors = vectors + self.token_scores(batch.inputs["scores"].float() / 2 - 1.5)  # They are 0 to about 10.
        mean = masked_mean(vectors, batch.mask)[:, None]
        seen = torch.rand_like(mean[..., :1]) >= self.mean_dropout if self.training else self.mean_dropout < 1
        return self.context(vectors - mean + self.level(mean) * seen, batch.mask)


class Surprisal(NeuralModel[SurprisalSettings]):
    settings_type = SurprisalSettings

    @cached_property
    def readers(self) -> list[LanguageModel]:
        settings = self.settings
        wanted = pinned(self.card, items(settings.backbone))
        scored = settings.token_scores or (settings.pooling and Pretrained(wanted[0].id, wanted[0].revision).causal)
        return [
            LanguageModel(
                backbone.id,
                self.torch_device,
                layer=int(layer),
                scores=scored and number == 0,
                vocabulary=0 if settings.token_scores else _SCORED_VOCABULARY,
                int8=settings.int8 and not (scored and number == 0),
                revision=backbone.revision,
                precision=settings.precision,
                runtime=settings.runtime,
            )
            for number, (backbone, layer) in enumerate(zip(wanted, items(settings.layer), strict=False))
        ]

    def build(self) -> SurprisalNetwork:
        hidden = sum(reader.hidden_width for reader in self.readers)
        return SurprisalNetwork(self.settings, hidden, len(SCORES) * self.settings.token_scores)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        first, *others = self.readers
        tokens = tokenize(first.backbone.plain, documents, self.settings.variant)
        features = first.features(tokens, cached=self.cache_features)
        for reader in others:
            theirs = tokenize(reader.backbone.plain, documents, self.settings.variant)
            for number, rows in enumerate(reader.features(theirs, cached=self.cache_features)):
                # Each of the first backbone's tokens takes the row of the token that ends with or after it.
                nearest = np.searchsorted(theirs[number].ends, tokens[number].ends)
                padded = np.concatenate([rows, np.zeros((1, reader.width), rows.dtype)])
                features[number] = np.concatenate([padded[nearest], features[number]], axis=1)
        hidden, examples = sum(reader.hidden_width for reader in self.readers), []
        for document, text, rows in zip(documents, tokens, features, strict=True):
            arrays = {"hidden": rows[:, :hidden], "scores": rows[:, hidden:]}
            arrays |= token_cues(text.ids, int(self.settings.phrase_buckets))
            inputs = {name: torch.from_numpy(values) for name, values in arrays.items()}
            examples.append(Example.of(document, inputs, torch.from_numpy(text.cuts)))
        return examples

    def _read_with_signs(self, documents: Sequence[Document]) -> Iterator[tuple[Estimate, Array, Array]]:
        """The network's estimate of each text, its `step_terms`, and its two signs of being familiar."""
        tallies = self.network.members[0].tallies

        def widened(example: Example, outputs: Outputs) -> Outputs:
            known = tallies.known({"phrases": example.inputs["phrases"].to(self.torch_device)}).cpu()
            more = np.column_stack([example.inputs["scores"].numpy(), known.numpy()])
            return Outputs(
                np.dstack([outputs.rows, np.broadcast_to(more, (len(outputs.rows), *more.shape))]), outputs.cuts
            )

        def run(some: Sequence[Document]) -> list[Outputs]:
            examples = self.encode(some)
            return list(map(widened, examples, self.outputs(examples)))

        for document, outputs in zip(documents, in_pieces(documents, run), strict=True):
            rows, scores, known = np.split(outputs.rows, [Head.columns, -1], axis=2)
            [estimate] = self._read_all([document], [Outputs(rows, outputs.cuts)])
            signs = np.array([known.sum() / max(known.size, 1), contrast(estimate)])
            yield estimate, step_terms(scores[0], outputs.cuts), signs

    @property
    def _pools(self) -> bool:
        return self.settings.pooling and self.readers[0].scores

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        if not self._pools:
            return super().estimate(documents)
        ranges = self.network.members[0].familiar_ranges.cpu().numpy()
        return [pooled(e, terms, missing_signs(signs, ranges)) for e, terms, signs in self._read_with_signs(documents)]

    def fit(self, data: TrainingData) -> None:
        size_table(self, data, TOKEN_PHRASE_COLUMNS)
        super().fit(data)
        mixed = [document for document in data.held_out if not document.all_human][:_MOST_HELD_OUT]
        if self._pools and len(mixed) >= MIN_TEXTS:
            signs = np.array([signs for some in buffers(mixed) for *_, signs in self._read_with_signs(some)])
            self.set_buffers({"familiar_ranges": torch.from_numpy(familiar_ranges(signs))})
            self._finish(self._tensors())

    def prepare(self, data: TrainingData) -> Sampler:
        settings, examples = self.settings, self.examples(data)
        sample = torch.cat([e.inputs["hidden"][:200] for e in thinned(examples, 200)]).float()
        if len(sample) > 1 and not data.earlier:
            self.set_buffers({"projection.centre": sample.mean(0), "projection.scale": 1 / sample.std(0).clamp(1e-2)})
        known = torch.stack([self.network.members[0].tallies.known(example.inputs).mean() for example in examples])
        self.set_buffers({"familiar": known.nan_to_num().quantile(_STRANGE_SHARE)})
        crop = (settings.crop // 8, settings.crop)
        return Sampler(examples, splices=settings.splices, crop=crop)
