"""`surprisal`: a cascade of a cheap tagger, a tagger on a frozen transformer, and zero-shot token scores.

Each text goes through as few of these as it needs:

1. `light`, without its character model, reads every word and gives a first boundary.
2. Unless few of the text's n-grams were seen in training, the network of `surprisal_network.py` reads the words round
   that boundary, from the backbone's hidden states. It is accurate on text like its training data.
3. Unless the text is clearly familiar, the scorer, a causal language model, gives its token scores. Signs of a
   repetition penalty in them add to the text's out-of-distribution (OOD) score, which is now known.
4. A familiar text goes to the character model, as `familiarity.py` describes. In an unfamiliar one, decoding weighs a
   change point in the token scores: see `decoding/token_scores.py`. A text between the two gets both.

With `cascade=false` there is no `light`, the backbone reads every word, and a large file gets all the epochs.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch

from semeval_c.backbones.language_model import LanguageModel
from semeval_c.backbones.pretrained import Pretrained, resolve_revision
from semeval_c.decoding import ood
from semeval_c.decoding.boundary import Estimate, product_of_experts, quantile
from semeval_c.decoding.change_point import Scores
from semeval_c.decoding.outputs import Array
from semeval_c.decoding.token_scores import (
    MAX_PENALTY_SCORE,
    Constants,
    ScoredText,
    fitted_constants,
    penalty_score,
    with_change_point,
)
from semeval_c.files.splits import evenly_spaced
from semeval_c.models.base import TrainingData, buffers
from semeval_c.models.config import Backbone
from semeval_c.models.nn.backbones import pin_backbones
from semeval_c.models.nn.batching import Example
from semeval_c.models.nn.ngram_counts import resolve_table_size
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import split_commas
from semeval_c.models.taggers.familiarity import FamiliarityTagger
from semeval_c.models.taggers.feature_file import FeatureFile
from semeval_c.models.taggers.light import LightSettings
from semeval_c.models.taggers.surprisal_network import SurprisalNetwork, SurprisalSettings
from semeval_c.progress import track
from semeval_c.text.document import Document
from semeval_c.text.lexical import TOKEN_NGRAM_COLUMNS, token_features, token_ngrams
from semeval_c.text.subwords import Tokens, tokenize

_DEFAULT_SCORER = "distilbert/distilgpt2"
# A text gets no n-gram counts if its share of known n-grams is below this quantile of the training texts' shares.
_OOD_QUANTILE = 0.01
# Scores against this many common tokens place a boundary as well as those against the whole vocabulary.
_SCORED_VOCABULARY = 4096
# The features' mean and scale are taken from the first tokens of a sample of texts, to bound the memory.
_SCALING_TEXTS = 200
_SCALING_TOKENS = 200
# The words whose features are in memory at once, at about 10 kB each. Fewer would leave some of many cores idle.
_WORDS_AT_ONCE = 30_000

# The cascade's constants were chosen on grouped folds of the training rows. The backbone's window holds all but these
# tails of `light`'s tempered distribution, and this many more words on each side. With 80, the MAE rose by 0.2.
_WINDOW_TEMPERATURE = 3
_WINDOW_TAIL = 0.01
_WINDOW_MARGIN_WORDS = 160
# The exponent of `light`'s distribution, beside the network's 1.
_LIGHT_WEIGHT = 0.3
# The epochs suit this many rows. On more, the cascade's networks take the same number of steps in fewer epochs, down to
# this share of them. On 2,451 rows of the corpus, training all the epochs gave no consistent gain.
_FULL_EPOCH_ROWS = 750
_MIN_EPOCH_SHARE = 0.25


def _window(first: Estimate) -> slice:
    """Return the words that the backbone is to read, given `light`'s estimate."""
    tempered = product_of_experts([first.probabilities[:-1]], [1 / _WINDOW_TEMPERATURE])
    start = quantile(tempered, _WINDOW_TAIL) - _WINDOW_MARGIN_WORDS
    end = quantile(tempered, 1 - _WINDOW_TAIL) + _WINDOW_MARGIN_WORDS
    return slice(max(start, 0), min(end, len(tempered)))


def _refined(first: Estimate, window: slice, in_window: Estimate) -> Estimate:
    """Return `light`'s estimate of a whole text, combined with the network's estimate of the window."""
    assert first.evidence is not None
    # A boundary outside the window is taken to be as unlikely as any inside it.
    probabilities = np.full(len(first.probabilities), in_window.probabilities[:-1].min())
    probabilities[window] = in_window.probabilities[:-1]
    probabilities[-1] = in_window.probabilities[-1]
    logits = first.evidence.copy()
    logits[window] = (logits[window] + in_window.evidence) / 2
    return Estimate(product_of_experts([probabilities, first.probabilities], [1, _LIGHT_WEIGHT]), evidence=logits)


class Surprisal(FamiliarityTagger[SurprisalSettings]):
    """Tags the first backbone's tokens, and attaches an OOD score and any token scores to each estimate."""

    settings_type = SurprisalSettings
    # While `fit` encodes the training texts: the file that is to hold their hidden states.
    _feature_file: FeatureFile | None = None

    def part_settings(self) -> dict[str, dict[str, Any]]:
        if not self.settings.cascade:
            return super().part_settings()
        epochs = min(LightSettings().epochs, self.settings.epochs)
        light = {"epochs": epochs, "judged": 0, "character_epochs": 0, "variant": self.settings.variant}
        return {"light": light} | super().part_settings()

    @cached_property
    def _pinned(self) -> tuple[list[Backbone], Backbone | None]:
        """The backbones at their recorded revisions, and the scorer if it is not the first of them."""
        settings = self.settings
        names = split_commas(settings.backbone)
        scorer_names = []
        if settings.pooling and not self.config.backbones:
            if settings.scorer:
                scorer_names = [settings.scorer]
            elif not Pretrained(*resolve_revision(names[0])).causal:
                scorer_names = [_DEFAULT_SCORER]
        pinned = pin_backbones(self.config, names + scorer_names)
        return pinned[: len(names)], pinned[-1] if len(pinned) > len(names) else None

    def _open(self, backbone: Backbone, *, layer: int, scores: bool, int8: bool) -> LanguageModel:
        settings = self.settings
        return LanguageModel(
            backbone.id,
            self.torch_device,
            layer=layer,
            scores=scores,
            vocabulary=0 if settings.token_scores else _SCORED_VOCABULARY,
            int8=int8 and settings.int8,
            revision=backbone.revision,
            precision=settings.precision,
            runtime=settings.runtime,
        )

    @cached_property
    def _first_backbone_is_scorer(self) -> bool:
        [first, *_], scorer = self._pinned
        return self.settings.pooling and scorer is None and Pretrained(first.id, first.revision).causal

    @cached_property
    def scorer(self) -> LanguageModel | None:
        """The language model that gives the change point its token scores, if there is one."""
        [first, *_], scorer = self._pinned
        if self._first_backbone_is_scorer:
            return self._open(first, layer=0, scores=True, int8=False)
        return self._open(scorer, layer=0, scores=True, int8=True) if scorer else None

    @cached_property
    def language_models(self) -> list[LanguageModel]:
        """The frozen backbones. With `token_scores`, the first gives those too."""
        language_models: list[LanguageModel] = []
        for backbone, layer in zip(self._pinned[0], self.settings.backbone_layers, strict=True):
            scores = not language_models and (self.settings.token_scores or self._first_backbone_is_scorer)
            language_model = self._open(backbone, layer=layer, scores=scores, int8=not scores)
            language_models.append(language_model if self.settings.token_scores else language_model.without_scores())
        return language_models

    @cached_property
    def constants(self) -> Constants:
        return Constants(**self.config.training["token_score_constants"])

    @property
    def _hidden_size(self) -> int:
        return sum(language_model.hidden_width for language_model in self.language_models)

    def build(self) -> SurprisalNetwork:
        return SurprisalNetwork(self.settings, self._hidden_size)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        if self._feature_file is None:
            return list(self._run_backbones(documents))
        # The training texts' hidden states go to disk, and their examples keep only the numbers of those rows.
        examples = []
        for buffer in track(list(buffers(documents, _WORDS_AT_ONCE)), "Reading the training texts"):
            for example in self._run_backbones(buffer):
                row_numbers = torch.from_numpy(self._feature_file.append(example.inputs["hidden"].numpy()))
                # The scores are a view of one array with the hidden states, and would keep those in memory.
                inputs = example.inputs | {"hidden": row_numbers, "scores": example.inputs["scores"].clone()}
                examples.append(replace(example, inputs=inputs, read_hidden=self._feature_file.read))
        return examples

    def _tokenize(self, language_model: LanguageModel, documents: Sequence[Document]) -> list[Tokens]:
        return tokenize(language_model.backbone.plain_tokenizer, documents, self.settings.variant)

    def _run_backbones(self, documents: Sequence[Document]) -> Iterator[Example]:
        """Run all the backbones, and yield each text's example."""
        first, *others = self.language_models
        texts = self._tokenize(first, documents)
        # For each text, (tokens, columns): the other backbones' hidden states, the first one's, and then any scores.
        features: list[Array] = first.features(texts, cached=self.cache_features)
        for other in others:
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

    def known_shares(self, documents: Sequence[Document]) -> list[float]:
        ngram_counts = self.network.members[0].tallies
        buckets = int(self.settings.phrase_buckets)
        texts = self._tokenize(self.language_models[0], documents)
        return [ngram_counts.known_share(token_ngrams(tokens.ids.astype(np.uint64), buckets)) for tokens in texts]

    def tag(self, documents: Sequence[Document], new_domain: Scores) -> list[Estimate]:
        if not self.settings.cascade:
            return super().tag(documents, new_domain)
        estimates = self.parts["light"].estimate(documents)
        windows = {index: _window(estimates[index]) for index in np.flatnonzero(new_domain < 1)}
        excerpts = [Document(" ".join(documents[index].words[window])) for index, window in windows.items()]
        in_windows = super().tag(excerpts, new_domain[list(windows)])
        for (index, window), in_window in zip(windows.items(), in_windows, strict=True):
            estimates[index] = _refined(estimates[index], window, in_window)
        return estimates

    def score_tokens(self, documents: Sequence[Document]) -> list[ScoredText]:
        """Run the scorer on the texts."""
        assert self.scorer is not None
        texts = self._tokenize(self.scorer, documents)
        scored = zip(documents, texts, self.scorer.features(texts, cached=self.cache_features), strict=True)
        return [ScoredText(scores, tokens.word_offsets, text.sentence_starts) for text, tokens, scores in scored]

    def run_cascade(self, documents: Sequence[Document]) -> tuple[list[Estimate], Scores, dict[int, ScoredText]]:
        """Return the networks' estimates, the OOD scores, (texts, 2), and by index the texts that the scorer read."""
        estimates, signals = self.estimates_and_signals(documents)
        added = np.zeros(signals.shape)
        scored = {}
        if self.scorer is not None:
            # In distribution the token scores have no weight, so only a text that may turn out unfamiliar is scored.
            added[:, ood.GENERATOR] = MAX_PENALTY_SCORE if self.constants.allows_penalty else 0
            indexes = np.flatnonzero(ood.ood_scores(signals, self.familiar_ranges, added).any(1)).tolist()
            scored = dict(zip(indexes, self.score_tokens([documents[index] for index in indexes]), strict=True))
            if self.constants.allows_penalty:
                for index, text in scored.items():
                    added[index, ood.GENERATOR] = penalty_score(estimates[index], text, self.constants)
        ood_scores = ood.ood_scores(signals, self.familiar_ranges, added)
        return self.with_characters(documents, estimates, ood_scores), ood_scores, scored

    def _estimate_buffer(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates, ood_scores, scored = self.run_cascade(documents)
        if self.scorer is None:
            return estimates
        estimates = [replace(each, token_scores=np.zeros(len(each.probabilities) - 1)) for each in estimates]
        for index in np.flatnonzero(ood_scores.any(1)):
            estimates[index] = with_change_point(estimates[index], scored[index], ood_scores[index], self.constants)
        return estimates

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return [estimate for buffer in buffers(documents, _WORDS_AT_ONCE) for estimate in self._estimate_buffer(buffer)]

    def fit(self, data: TrainingData) -> None:
        if self.settings.cascade and len(data.train) > _FULL_EPOCH_ROWS:
            share = max(_FULL_EPOCH_ROWS / len(data.train), _MIN_EPOCH_SHARE)
            data = replace(data, epoch_share=share * data.epoch_share)
        resolve_table_size(self, data, TOKEN_NGRAM_COLUMNS)
        self.config.training["token_score_constants"] = asdict(fitted_constants(repetition=self.settings.repetition))
        with closing(FeatureFile(self._hidden_size)) as self._feature_file:
            super().fit(data)
        if self.scorer is not None:
            self.fit_ood_score(data.held_out)

    def prepare(self, data: TrainingData) -> Sampler:
        """Encode the training texts, and learn the features' scaling and the least share of known n-grams."""
        examples = self.examples(data)
        feature_file, self._feature_file = self._feature_file, None  # Other texts' features stay in memory.
        assert feature_file is not None
        scaling_examples = evenly_spaced(examples, _SCALING_TEXTS)
        row_numbers = torch.cat([example.inputs["hidden"][:_SCALING_TOKENS] for example in scaling_examples])
        sample = feature_file.read(row_numbers).float()
        if len(sample) > 1 and not data.earlier:  # A warm start keeps the scaling that its weights were trained on.
            self.set_buffers({"projection.centre": sample.mean(0), "projection.scale": 1 / sample.std(0).clamp(1e-2)})
        self.set_buffers({"familiar": self.training_known_shares.quantile(_OOD_QUANTILE)})
        return Sampler(examples, splices=self.settings.splices, crop=(self.settings.crop // 8, self.settings.crop))
