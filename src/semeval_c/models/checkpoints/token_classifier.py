"""`token-classifier`: runs any checkpoint of transformers' `AutoModelForTokenClassification` as a boundary model.

This is the task's standard system: an encoder that tags each token as a human's or a machine's. A text of any length is
read in sliding windows. Each word takes the log odds of its first subword, the only one that every training recipe
labels. The boundary is the change point of those word logits, so one stray tag does not move it.

A checkpoint does not record how its training texts were tokenized, which matters for a byte-level BPE such as
RoBERTa's: the whole text gives `Ġword`, and a word alone gives `word`. `TokenClassifier.tokenizations` works that out.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, NonNegativeInt
from scipy.special import expit
from torch import Tensor

from semeval_c.backbones.devices import compute_dtype, resolve_device
from semeval_c.decoding.boundary import Estimate, softmax
from semeval_c.decoding.change_point import Scores, unknown_means_scores
from semeval_c.decoding.outputs import Array
from semeval_c.errors import UsageError
from semeval_c.files import official
from semeval_c.files.jsonl import read_documents
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.baseline_detectors.batches import batch_tokens, infer
from semeval_c.models.baseline_detectors.classifier import log_odds
from semeval_c.models.baseline_detectors.names import is_token_classifier
from semeval_c.models.baseline_detectors.revisions import open_checkpoint, pin_checkpoints
from semeval_c.models.checkpoints.tags import machine_tags
from semeval_c.models.config import ModelConfig
from semeval_c.models.settings import PrecisionSetting, Settings, VariantSetting
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.text.subwords import tokenize, tokenize_words

# `text` tokenizes a text whole. `words` tokenizes each word alone, as `is_split_into_words` does.
Tokenization = Literal["text", "words"]

_AUTO_CLASS = "AutoModelForTokenClassification"
# The organisers' length, for a model with room for more, such as Longformer. Most stop at 512.
_DEFAULT_WINDOW = 1024
# The smallest window with room for the special tokens and some context.
_MIN_WINDOW = 8
# On the bundled sample, a tokenization is taken for the right one if its log loss is at most half a coin toss's, and
# at most this share of the other's. Two small RoBERTas, fine-tuned on the task's training data in one way each, had
# 0.16 and 0.09 in their own way, against 0.24 and 0.35. Toy models of another vocabulary had 2 or more in both.
_MAX_SAMPLE_LOSS = 0.35
_MAX_LOSS_RATIO = 0.8


class TokenClassifierSettings(Settings):
    """Names the checkpoint, and holds what its files may not say about how it was trained."""

    backbone: str = Field(default="", description="A transformers token classifier's Hub id or folder")
    machine: str = Field(default="", description="Names or numbers of its machine tags; empty infers them")
    tokenization: Literal["auto", "text", "words"] = Field(
        default="auto", description="As it was trained: text (whole), words (each alone), or auto"
    )
    window: NonNegativeInt = Field(default=0, description="Tokens read at once; 0 is its training length, if known")
    variant: VariantSetting = "raw"
    precision: PrecisionSetting = "fp32"


def _word_logits(token_logits: Scores, word_offsets: Array) -> Scores:
    """Return each word's first token's logit, (words,). A word with no token, such as a blank one, gets NaN."""
    has_token = np.diff(word_offsets) > 0
    logits = np.full(len(has_token), np.nan)
    logits[has_token] = token_logits[word_offsets[:-1][has_token]]
    return logits


def _boundary_scores(word_logits: Scores) -> Scores:
    """Return each boundary's log likelihood as the change point, (words + 1,). Words with NaN do not count."""
    was_read = ~np.isnan(word_logits)
    return unknown_means_scores(word_logits[was_read], np.append(0, was_read.cumsum()), near_peak=True)


def _contrast(word_logits: Scores) -> float:
    """Return by how much the mean probability of a machine's word rises at the likeliest change of author, up to 1."""
    logits = word_logits[~np.isnan(word_logits)]
    if len(logits) < 2:
        return 0.0
    boundary = 1 + int(_boundary_scores(logits)[1:-1].argmax())
    probabilities = expit(logits)
    return float(probabilities[boundary:].mean() - probabilities[:boundary].mean())


class TokenClassifier(Model[TokenClassifierSettings]):
    """Runs a checkpoint, which stays where it is. It learns nothing, so training only calibrates it."""

    settings_type = TokenClassifierSettings

    def __init__(self, settings: TokenClassifierSettings, config: ModelConfig, device: str | None = None) -> None:
        super().__init__(settings, config, device)
        if not settings.backbone:
            raise UsageError("name a token classifier's folder or Hub id: as the model, or with --set backbone=")
        [self._pinned] = pin_checkpoints(config, [settings.backbone])

    def _open(self) -> None:
        """Load the checkpoint, or refuse one that would not run as it was trained."""
        name = self.settings.backbone
        self.backbone = open_checkpoint(self._pinned)
        backbone_config = self.backbone.config
        if not is_token_classifier(backbone_config.architectures):
            raise UsageError(f"{name} is not a token classifier")
        self.machine = machine_tags(backbone_config.id2label, self.settings.machine, name)
        device = resolve_device(self.device)
        dtype = compute_dtype(device, self.settings.precision)
        self.network = self.backbone.model(device, _AUTO_CLASS, dtype, complete=True).eval()
        # transformers would put its own class in the place of such a one, and drop the layers that were added.
        has_remote_class = _AUTO_CLASS in getattr(backbone_config, "auto_map", {})
        if has_remote_class or type(self.network).__name__ not in backbone_config.architectures:
            raise UsageError(f"{name} needs code of its own, which is never run; a plugin (--plugin) can run it")

    @property
    def _window_tokens(self) -> int:
        """The tokens of a text in a window. A saved tokenizer may still hold the length at which training cut texts."""
        truncation = self.backbone.tokenizer.backend_tokenizer.truncation or {}
        window = self.settings.window or truncation.get("max_length", _DEFAULT_WINDOW)
        return self.backbone.capacity(max(window, _MIN_WINDOW))

    def _tokenize(self, documents: Sequence[Document], tokenization: Tokenization) -> list[tuple[Array, Array]]:
        """Return each text's token ids and word offsets, as `tokenize_words` does."""
        tokenizer, variant = self.backbone.plain_tokenizer, self.settings.variant
        if tokenization == "words":
            return [tokenize_words(tokenizer, document.undisguised, variant) for document in documents]
        return [(tokens.ids, tokens.word_offsets) for tokens in tokenize(tokenizer, documents, variant)]

    def _tag(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Return each token's log odds of being machine-written, (windows, positions)."""
        logits = self.network(input_ids=ids, attention_mask=mask).logits.float()
        return log_odds(logits, self.machine)

    def _predict_logits(self, documents: Sequence[Document], tokenization: Tokenization) -> list[Scores]:
        """Return each text's word logits, (words,), with NaN for a word that has no token."""
        texts = self._tokenize(documents, tokenization)
        device = self.network.device
        runner = self.backbone.runner(device, self._window_tokens, batch_tokens=batch_tokens(device))
        by_window = runner.per_token([ids for ids, _ in texts], partial(infer, self._tag))
        results = []
        for (_, word_offsets), parts in zip(texts, by_window, strict=True):
            results.append(_word_logits(np.concatenate([np.zeros(0), *parts]), word_offsets))
        return results

    def _log_loss(self, labelled: Sequence[Document], tokenization: Tokenization) -> float:
        """Return the mean binary cross-entropy of the words' tags, in nats."""
        margins = []  # Each word's log odds of its true author.
        for document, logits in zip(labelled, self._predict_logits(labelled, tokenization), strict=True):
            margins += [-logits[: document.gold], logits[document.gold :]]
        all_margins = np.concatenate(margins)
        return float(np.logaddexp(0, -all_margins[~np.isnan(all_margins)]).mean())

    @cached_property
    def tokenizations(self) -> list[Tokenization]:
        """How to tokenize: the way that it was trained with, or both ways where that cannot be told.

        Most tokenizers give the same tokens either way. For the others, the checkpoint is tried on the bundled sample.
        """
        if self.settings.tokenization != "auto":
            return [self.settings.tokenization]
        both: list[Tokenization] = ["text", "words"]
        [(whole_ids, _)] = self._tokenize([Document("two words")], "text")
        [(word_ids, _)] = self._tokenize([Document("two words")], "words")
        if np.array_equal(whole_ids, word_ids):
            return ["words"]
        sample = list(read_documents(official.SAMPLE / official.DEV.name))
        losses = {way: self._log_loss(sample, way) for way in both}
        better, worse = sorted(both, key=lambda way: losses[way])
        name = self.settings.backbone
        if losses[better] <= min(_MAX_SAMPLE_LOSS, _MAX_LOSS_RATIO * losses[worse]):
            log.info(f"{name} seems to have been trained with tokenization={better}.")
            return [better]
        log.info(f"Reading each text in two ways. Say how {name} was trained with --set tokenization=text or words.")
        return both

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates = []
        by_tokenization = [self._predict_logits(documents, way) for way in self.tokenizations]
        for alternatives in zip(*by_tokenization, strict=True):
            # Tokens that it never trained on give it noise or constant logits, and no clear change of author.
            logits = max(alternatives, key=_contrast)
            estimates.append(Estimate(softmax(_boundary_scores(logits)), evidence=np.nan_to_num(logits)))
        return estimates

    def fit(self, data: TrainingData) -> None:
        self._open()
        self.config.open_track("Its checkpoint was trained elsewhere, on data that is not on record")

    def save_state(self, folder: Path) -> None:
        """Write nothing: the config pins the checkpoint's revision."""

    def load_state(self, folder: Path) -> None:
        self._open()
