"""`surprisal`: a small tagger over frozen language models' hidden states, with a zero-shot fallback.

The tagger is a linear projection, n-gram count features and dilated convolutions. It is accurate on text like its
training data. On text that is out of distribution (OOD), decoding also weighs a change point in the first language
model's token scores (surprisal, entropy and log rank), as a product of experts: see `decoding/token_scores.py`.
Two signals make a text count as OOD: few of its n-grams were seen in training, or its logits differ little between
the two sides of the predicted boundary.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.language_model import SCORES, LanguageModel
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.decoding.outputs import Array, Outputs, in_pieces, is_long
from semeval_c.decoding.token_scores import contrast, familiar_ranges, ood_by_signal, step_terms, with_change_point
from semeval_c.files.splits import evenly_spaced
from semeval_c.models.base import TrainingData, buffers
from semeval_c.models.nn.backbones import pin_backbones
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.blocks import DilatedConvolutions, VariationalDropout, masked_mean
from semeval_c.models.nn.heads import Head
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.ngram_counts import BucketsSetting, TokenNgramFeatures, resolve_table_size
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import (
    AdaptiveSetting,
    NetworkSettings,
    PrecisionSetting,
    Presets,
    Rate,
    RuntimeSetting,
    Share,
    SplicesSetting,
    VariantSetting,
    Weight,
    split_commas,
)
from semeval_c.models.taggers.feature_file import FeatureFile
from semeval_c.progress import track
from semeval_c.text.document import Document
from semeval_c.text.lexical import TOKEN_NGRAM_COLUMNS, token_features
from semeval_c.text.subwords import Tokens, tokenize

# A text gets no n-gram counts if its share of known n-grams is below this quantile of the training texts' shares.
_OOD_QUANTILE = 0.01
# Scores against this many common tokens place a boundary as well as those against the whole vocabulary.
_SCORED_VOCABULARY = 4096
# The in-distribution ranges are quantiles, for which so many held-out texts are plenty.
_MAX_HELD_OUT_TEXTS = 1000
# The features' mean and scale are taken from the first tokens of a sample of texts, to bound the memory.
_SCALING_TEXTS = 200
_SCALING_TOKENS = 200
# The words whose features are in memory at once, at about 10 kB each. Fewer would leave some of many cores idle.
_WORDS_AT_ONCE = 30_000
# Beside the loss on the boundary: the weights of the token tagging loss and of the distance loss (see `heads.py`).
_TAGGING_LOSS_WEIGHT = 2.0
_DISTANCE_LOSS_WEIGHT = 0.5
# The dropout on the frozen features is light, since `noise` does most of the regularizing.
_FEATURE_DROPOUT = 0.1

# A function that returns one text's token scores, (tokens, 3), so that they are computed only if they are needed.
Scorer = Callable[[], Array]


class SurprisalSettings(NetworkSettings):
    presets: ClassVar[Presets] = {
        "fast": {"backbone": "distilbert/distilgpt2", "layer": "4"},
        "roft": {
            "backbone": "openai-community/gpt2,FacebookAI/roberta-base",
            "layer": "8,6",
            "token_scores": True,
            "pooling": False,
            "int8": False,
            "phrase_buckets": 1,  # One bucket tells nothing, which switches the counts off.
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
    backbone: str = Field(default="distilbert/distilgpt2,FacebookAI/roberta-base", description="Frozen language models")
    layer: str = Field(
        default="4,6",
        pattern=r"^[1-9]\d*(,[1-9]\d*)*$",
        coerce_numbers_to_str=True,
        description="The hidden layer to read from each backbone",
    )
    pooling: bool = Field(default=True, description="On OOD text, also use a causal first backbone's token scores")
    token_scores: bool = Field(default=False, description="Feed the network each token's surprisal, entropy and rank")
    phrase_buckets: BucketsSetting = "auto"
    phrase_dropout: Rate = Field(
        default=0.35, description="Share of texts without n-gram counts; over 0, OOD texts too"
    )
    variant: VariantSetting = "normalized"
    precision: PrecisionSetting = "auto"
    runtime: RuntimeSetting = "auto"
    int8: bool = Field(default=True, description="In ONNX Runtime, run backbones that give no scores in int8")
    width: PositiveInt = Field(default=64, description="Size of each token's vector after the projection")
    layers: PositiveInt = Field(default=4, description="Number of dilated convolutions")
    dropout: Rate = Field(default=0.1, description="Dropout in the convolutions")
    noise: Weight = Field(default=1.5, description="Gaussian noise on the hidden states, in standard deviations")
    mean_dropout: Share = Field(default=0.5, description="Share of training texts that do not see their mean vector")
    splices: SplicesSetting = 0.5
    crop: PositiveInt = Field(default=320, description="Train on random crops of at most so many words")
    adaptive: AdaptiveSetting = True

    @model_validator(mode="after")
    def _check_a_layer_for_each_backbone(self) -> Self:
        if not 0 < len(split_commas(self.backbone)) <= len(split_commas(self.layer)):
            raise ValueError("backbone must name a model, and layer must give a number for each one")
        return self


class Projection(nn.Module):
    """Standardises the wide frozen features, adds dropout and Gaussian noise in training, and projects them."""

    centre: Tensor
    scale: Tensor

    def __init__(self, settings: SurprisalSettings, hidden_size: int, width: int) -> None:
        super().__init__()
        self.noise = settings.noise
        self.precision = settings.precision
        self.register_buffer("centre", torch.zeros(hidden_size))
        self.register_buffer("scale", torch.ones(hidden_size))
        self.weight = nn.Parameter(torch.randn(hidden_size, width) * 0.3)
        self.dropout = VariationalDropout(_FEATURE_DROPOUT)

    def forward(self, features: Tensor) -> Tensor:
        """Map (texts, tokens, hidden size) to (texts, tokens, width)."""
        # Scaling, dropout and noise are linear, so they are applied to the weights and to the narrow result,
        # which costs a fraction of applying them to the features.
        weight = self.weight / len(self.weight) ** 0.5
        text_scales = self.dropout(self.scale.expand(len(features), 1, -1))
        text_weights = text_scales.transpose(1, 2) * weight  # (texts, hidden size, width)
        dtype = compute_dtype(features.device, self.precision if self.training else "fp32")
        projected = (features.to(dtype) @ text_weights.to(dtype)).float() - self.centre[None] @ text_weights
        if self.training and self.noise:
            # White noise on the features has this covariance once it is projected.
            covariance = weight.T @ weight + 1e-5 * torch.eye(weight.shape[1], device=weight.device)
            projected = projected + self.noise * torch.randn_like(projected) @ torch.linalg.cholesky(covariance).T
        return projected


class SurprisalNetwork(Network):
    """Tags tokens from frozen hidden states. The names of its buffers and submodules are those of stored tensors."""

    # The least share of known n-grams with which a text counts as in distribution.
    familiar: Tensor
    # (2, 2): the ranges of the two OOD signals on the held-out texts, against which a new text gets its OOD score.
    familiar_ranges: Tensor

    def __init__(self, settings: SurprisalSettings, hidden_size: int) -> None:
        super().__init__()
        self.head = Head(settings.width, _TAGGING_LOSS_WEIGHT, _DISTANCE_LOSS_WEIGHT, adaptive=settings.adaptive)
        self.mean_dropout = settings.mean_dropout
        self.phrase_dropout = settings.phrase_dropout
        self.register_buffer("familiar", torch.zeros(()))
        self.register_buffer("familiar_ranges", torch.zeros(2, 2))
        self.projection = Projection(settings, hidden_size, settings.width)
        self.token_scores = nn.Linear(len(SCORES), settings.width) if settings.token_scores else None
        self.tallies = TokenNgramFeatures(int(settings.phrase_buckets), settings.width)
        # It reads the text's mean vector.
        self.level = nn.Linear(settings.width, settings.width, bias=False)
        self.context = DilatedConvolutions(settings.width, settings.layers, settings.dropout)

    def _uses_counts(self, batch: Batch) -> Tensor | float:
        """Return whether each text gets its n-gram counts, (texts, 1, 1). They mislead on OOD text."""
        if not self.phrase_dropout:
            return 1.0
        known_share = masked_mean(self.tallies.known(batch.inputs), batch.mask)[:, None, None]
        if self.training:
            return torch.rand_like(known_share) >= self.phrase_dropout
        return known_share >= self.familiar

    def states(self, batch: Batch) -> Tensor:
        vectors = self.projection(batch.inputs["hidden"]) + self.tallies(batch.inputs, self._uses_counts(batch))
        if self.token_scores is not None:
            vectors = vectors + self.token_scores(batch.inputs["scores"].float() / 2 - 1.5)  # They are 0 to about 10.
        # A text's mean vector mostly tells its domain. It is taken off, and given back through a layer of its own
        # that training often drops, so that the network learns to rely on differences within the text.
        mean = masked_mean(vectors, batch.mask)[:, None]
        sees_mean: Tensor | bool = self.mean_dropout < 1
        if self.training:
            sees_mean = torch.rand_like(mean[..., :1]) >= self.mean_dropout
        return self.context(vectors - mean + self.level(mean) * sees_mean, batch.mask)


class Surprisal(NeuralModel[SurprisalSettings]):
    """Tags the first backbone's tokens, and attaches their scores and an OOD score to each estimate."""

    settings_type = SurprisalSettings
    # While `fit` runs: the file that holds the training texts' hidden states.
    _feature_file: FeatureFile
    # While `fit` encodes the training texts: the first backbone, which may then skip its token scores.
    _training_backbone: LanguageModel | None = None

    @cached_property
    def language_models(self) -> list[LanguageModel]:
        """The frozen backbones. Only the first one gives token scores."""
        settings = self.settings
        backbones = pin_backbones(self.config, split_commas(settings.backbone))
        first = backbones[0]
        needs_scores = settings.token_scores or (settings.pooling and Pretrained(first.id, first.revision).causal)
        language_models: list[LanguageModel] = []
        for backbone, layer in zip(backbones, split_commas(settings.layer), strict=False):
            is_scorer = needs_scores and not language_models
            language_models.append(
                LanguageModel(
                    backbone.id,
                    self.torch_device,
                    layer=int(layer),
                    scores=is_scorer,
                    vocabulary=0 if settings.token_scores else _SCORED_VOCABULARY,
                    int8=settings.int8 and not is_scorer,
                    revision=backbone.revision,
                    precision=settings.precision,
                    runtime=settings.runtime,
                )
            )
        return language_models

    @property
    def _hidden_size(self) -> int:
        return sum(language_model.hidden_width for language_model in self.language_models)

    def build(self) -> SurprisalNetwork:
        return SurprisalNetwork(self.settings, self._hidden_size)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        if self._training_backbone is None:
            return list(self._run_backbones(documents, self.language_models[0]))
        # The training texts' hidden states go to disk, and their examples keep only the numbers of those rows.
        examples = []
        for buffer in track(list(buffers(documents, _WORDS_AT_ONCE)), "Reading the training texts"):
            for example in self._run_backbones(buffer, self._training_backbone):
                row_numbers = torch.from_numpy(self._feature_file.append(example.inputs["hidden"].numpy()))
                # The scores are a view of one array with the hidden states, and would keep those in memory.
                inputs = example.inputs | {"hidden": row_numbers, "scores": example.inputs["scores"].clone()}
                examples.append(replace(example, inputs=inputs, read_hidden=self._feature_file.read))
        return examples

    def _tokenize(self, language_model: LanguageModel, documents: Sequence[Document]) -> list[Tokens]:
        return tokenize(language_model.backbone.plain_tokenizer, documents, self.settings.variant)

    def _run_backbones(self, documents: Sequence[Document], first: LanguageModel) -> Iterator[Example]:
        """Run all the backbones, with this one as the first, and yield each text's example."""
        texts = self._tokenize(first, documents)
        return self._to_examples(documents, texts, first.features(texts, cached=self.cache_features))

    def _to_examples(
        self, documents: Sequence[Document], texts: Sequence[Tokens], features: list[Array]
    ) -> Iterator[Example]:
        """Run the other backbones, and yield each text's example.

        features: for each text, the first backbone's hidden states and then any scores, (tokens, columns). The other
        backbones' hidden states are put before those columns.
        """
        for other in self.language_models[1:]:
            other_texts = self._tokenize(other, documents)
            for index, states in enumerate(other.features(other_texts, cached=self.cache_features)):
                # Each of the first backbone's tokens takes the state of the token that ends with or after it.
                aligned = np.searchsorted(other_texts[index].ends, texts[index].ends)
                padded = np.concatenate([states, np.zeros((1, other.width), states.dtype)])
                features[index] = np.concatenate([padded[aligned], features[index]], axis=1)
        hidden_size = self._hidden_size
        for document, tokens, columns in zip(documents, texts, features, strict=True):
            arrays = {"hidden": columns[:, :hidden_size], "scores": columns[:, hidden_size:]}
            arrays |= token_features(tokens.ids, int(self.settings.phrase_buckets))
            inputs = {name: torch.from_numpy(values) for name, values in arrays.items()}
            yield Example.of(document, inputs, torch.from_numpy(tokens.word_offsets))

    def _encode_with_scorers(self, documents: Sequence[Document]) -> tuple[list[Example], list[Scorer]]:
        """Return each text's example, and the function that gives its token scores, which few texts need."""
        if self.settings.token_scores or self.cache_features:  # The scores are then among the features.
            examples = self.encode(documents)
            return examples, [example.inputs["scores"].numpy for example in examples]
        first = self.language_models[0]
        texts = self._tokenize(first, documents)
        deferred = list(first.features_with_deferred_scores(texts))
        examples = list(self._to_examples(documents, texts, [hidden for hidden, _ in deferred]))
        return examples, [scorer for _, scorer in deferred]

    def _outputs_with_scorers(self, documents: Sequence[Document]) -> Iterator[tuple[Outputs, Scorer]]:
        """Yield each text's head outputs, with each token's share of known n-grams as a last column, and its scorer.

        Carried as a column, the shares are joined with the outputs when a very long text is read in chunks.
        """
        ngram_counts = self.network.members[0].tallies
        examples, scorers = self._encode_with_scorers(documents)
        for example, outputs, scorer in zip(examples, self.outputs(examples), scorers, strict=True):
            known = ngram_counts.known({"phrases": example.inputs["phrases"].to(self.torch_device)}).cpu().numpy()
            for_each_network = np.broadcast_to(known, outputs.rows.shape[:2])
            yield Outputs(np.dstack([outputs.rows, for_each_network]), outputs.word_offsets), scorer

    def _long_text_outputs(self, document: Document) -> tuple[Outputs, Scorer]:
        """Return a very long text's outputs and scorer. Each chunk is scored at once, so that its states can go."""
        scores: list[Array] = []

        def run(chunks: Sequence[Document]) -> list[Outputs]:
            results = list(self._outputs_with_scorers(chunks))
            scores.extend(scorer().copy() for _, scorer in results)
            return [outputs for outputs, _ in results]

        [outputs] = in_pieces([document], run)
        return outputs, partial(np.concatenate, scores)

    def _estimates_with_signals(self, documents: Sequence[Document]) -> Iterator[tuple[Estimate, Array, Array, Scorer]]:
        """Yield each text's estimate by the network, its two OOD signals, its word offsets and its scorer."""
        for buffer in buffers(documents, _WORDS_AT_ONCE):
            short_outputs = self._outputs_with_scorers([document for document in buffer if not is_long(document)])
            for document in buffer:
                outputs, scorer = self._long_text_outputs(document) if is_long(document) else next(short_outputs)
                head_outputs, known = np.split(outputs.rows, [-1], axis=2)
                [estimate] = self._to_estimates([document], [Outputs(head_outputs, outputs.word_offsets)])
                signals = np.array([known.sum() / max(known.size, 1), contrast(estimate)])
                yield estimate, signals, outputs.word_offsets, scorer

    @property
    def _has_fallback(self) -> bool:
        """Whether token scores are used on OOD text, which takes a causal first backbone."""
        return self.settings.pooling and self.language_models[0].scores

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        if not self._has_fallback:
            return super().estimate(documents)
        ranges = self.network.members[0].familiar_ranges.cpu().numpy()
        estimates = []
        for estimate, signals, word_offsets, scorer in self._estimates_with_signals(documents):
            ood_scores = ood_by_signal(signals, ranges)
            # In distribution the token scores have no weight, so they are not computed.
            terms = step_terms(scorer(), word_offsets) if ood_scores.any() else np.zeros((len(word_offsets) - 1, 2))
            estimates.append(with_change_point(estimate, terms, ood_scores))
        return estimates

    def fit(self, data: TrainingData) -> None:
        """Train the network, and then record the ranges of the OOD signals on the held-out texts."""
        resolve_table_size(self, data, TOKEN_NGRAM_COLUMNS)
        # Training itself throws the token scores away. But a caller that has asked for cached features, as
        # cross-validation does, will predict these texts too, and one pass with scores is less than two.
        first = self.language_models[0]
        self._training_backbone = first if self.cache_features else first.without_scores()
        with closing(FeatureFile(self._hidden_size)) as self._feature_file:
            super().fit(data)
        mixed = [document for document in data.held_out if not document.all_human][:_MAX_HELD_OUT_TEXTS]
        if self._has_fallback and len(mixed) >= MIN_TEXTS:
            signals = [text_signals for _, text_signals, _, _ in self._estimates_with_signals(mixed)]
            self.set_buffers({"familiar_ranges": torch.from_numpy(familiar_ranges(np.array(signals)))})
            self._finish(self._tensors_to_store())

    def prepare(self, data: TrainingData) -> Sampler:
        """Encode the training texts, and learn the features' scaling and the least share of known n-grams."""
        examples = self.examples(data)
        self._training_backbone = None
        scaling_examples = evenly_spaced(examples, _SCALING_TEXTS)
        row_numbers = torch.cat([example.inputs["hidden"][:_SCALING_TOKENS] for example in scaling_examples])
        sample = self._feature_file.read(row_numbers).float()
        if len(sample) > 1 and not data.earlier:  # A warm start keeps the scaling that its weights were trained on.
            self.set_buffers({"projection.centre": sample.mean(0), "projection.scale": 1 / sample.std(0).clamp(1e-2)})
        ngram_counts = self.network.members[0].tallies
        known_shares = torch.stack([ngram_counts.known(example.inputs).mean() for example in examples])
        self.set_buffers({"familiar": known_shares.nan_to_num().quantile(_OOD_QUANTILE)})
        return Sampler(examples, splices=self.settings.splices, crop=(self.settings.crop // 8, self.settings.crop))
