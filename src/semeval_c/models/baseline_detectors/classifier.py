"""`classifier`: runs any transformers text classifier that tells machine-written text from human-written.

An example is OpenAI's RoBERTa detector (Solaiman et al., 2019). A text's score is the mean log odds over its equal
parts, each of which fits the model. To place the boundary, the text is read again with a short sliding window, and
each token takes the log odds of the window round it.
"""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

import numpy as np
from pydantic import Field
from torch import Tensor

from semeval_c.backbones.devices import compute_dtype, resolve_device
from semeval_c.decoding.change_point import Scores
from semeval_c.errors import UsageError
from semeval_c.models.baseline_detectors.base import BaselineDetector, BaselineDetectorSettings
from semeval_c.models.baseline_detectors.batches import batch_tokens, infer
from semeval_c.models.baseline_detectors.names import is_text_classifier
from semeval_c.models.settings import split_commas
from semeval_c.text.subwords import Tokens

# Class names that plainly mean a machine's text or a human's, once in lower case and with only letters and digits.
_MACHINE_LABEL = re.compile(r"(ai|machine|llm|(chat)?gpt\d*|fake|synthetic|generated)(generated|written)?(text)?")
_HUMAN_LABEL = re.compile(r"(human|real)(generated|written)?(text)?")


def _requested_classes(labels: Mapping[int, str], requested: Sequence[str], model_name: str, listing: str) -> list[int]:
    """Return the classes that the user gave by name or by number."""
    known = {str(number): number for number in labels} | {label: number for number, label in labels.items()}
    if unknown := [label for label in requested if label not in known]:
        raise UsageError(f"{model_name} has no class {unknown[0]!r}; its classes are {listing}")
    classes = {known[label] for label in requested}
    if len(classes) == len(labels) > 1:
        raise UsageError(f"--set machine names every class of {model_name}; one must be left for a human's text")
    return sorted(classes)


def machine_classes(labels: Mapping[int, str], requested: str, model_name: str) -> list[int]:
    """Return the classes that mean machine text: those that were requested, or else those whose names say so.

    labels: the classifier's `id2label`.
    requested: the setting `machine`, with names or numbers such as `Fake` or `1,2`. It may be empty.
    """
    listing = ", ".join(f"{number} ({label})" for number, label in sorted(labels.items()))
    if split_commas(requested):
        return _requested_classes(labels, split_commas(requested), model_name, listing)
    plain_labels = {number: re.sub(r"[\W_]", "", label.lower()) for number, label in labels.items()}
    machine = [number for number, label in plain_labels.items() if _MACHINE_LABEL.fullmatch(label)]
    human = [number for number, label in plain_labels.items() if _HUMAN_LABEL.fullmatch(label)]
    all_are_plain = len(machine) + len(human) == len(labels)
    if not machine or not all_are_plain or (len(labels) > 1 and not human):
        raise UsageError(
            f"{model_name} does not say which of its classes is a machine's text: {listing}. "
            "Look it up on the model's page, and give its name or number with --set machine=CLASS"
        )
    return machine


def log_odds(logits: Tensor, machine: Sequence[int]) -> Tensor:
    """Return the log odds of the `machine` classes against the rest: (..., classes) to (...)."""
    others = [number for number in range(logits.shape[-1]) if number not in machine]
    machine_logits = logits[..., list(machine)].logsumexp(-1)
    if not others:  # A lone logit is its class's log odds already.
        return machine_logits
    return machine_logits - logits[..., others].logsumexp(-1)


class ClassifierSettings(BaselineDetectorSettings):
    backbone: str = Field(
        default="openai-community/roberta-base-openai-detector", min_length=1, description="A text classifier"
    )
    machine: str = Field(default="", description="Names or numbers of its machine classes; empty infers them")
    window: int = Field(default=512, ge=8, description="Tokens read at once for the text's score")
    evidence_window: int = Field(default=64, ge=8, description="Tokens read at once to place the boundary")

    @property
    def models(self) -> list[str]:
        return [self.backbone]


class Classifier(BaselineDetector[ClassifierSettings]):
    """Scores texts and tokens with a pretrained sequence classifier."""

    settings_type = ClassifierSettings

    @cached_property
    def machine(self) -> list[int]:
        """The numbers of the classes that mean machine text."""
        [backbone] = self.backbones
        if not is_text_classifier(backbone.config.architectures):
            raise UsageError(f"{backbone.name} is not a text classifier")
        return machine_classes(backbone.config.id2label, self.settings.machine, backbone.name)

    @cached_property
    def network(self) -> Any:
        """The torch model, which is loaded only when a text is read."""
        [backbone] = self.backbones
        device = resolve_device(self.device)
        # A classifier made from a causal model finds a text's last token by the padding.
        backbone.config.pad_token_id = backbone.tokenizer.pad_token_id or 0
        dtype = compute_dtype(device, self.settings.precision)
        return backbone.model(device, "AutoModelForSequenceClassification", dtype).eval()

    def check(self) -> None:
        _ = self.machine  # Working the classes out raises if the backbone does not suit.

    def _classify(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Return each window's log odds at every one of its positions, (windows, positions)."""
        logits = self.network(input_ids=ids, attention_mask=mask).logits.float()
        return log_odds(logits, self.machine)[:, None].expand(ids.shape)

    def score_texts(self, texts: Sequence[Tokens]) -> Iterable[tuple[float, Scores]]:
        [backbone] = self.backbones
        device = self.network.device
        runner = partial(backbone.runner, device, batch_tokens=batch_tokens(device))
        forward = partial(infer, self._classify)

        long_size = backbone.capacity(self.settings.window)
        equal_parts = [np.array_split(tokens.ids, math.ceil(len(tokens.ids) / long_size)) for tokens in texts]
        part_odds = (odds[0] for odds in runner(long_size).per_window(chain(*equal_parts), forward))
        text_scores = [float(np.mean(list(islice(part_odds, len(parts))))) for parts in equal_parts]

        short_size = backbone.capacity(self.settings.evidence_window)
        context = short_size // 4  # On each side of the tokens that take a window's log odds.
        token_odds = runner(short_size, context=(context, context)).per_token([t.ids for t in texts], forward)
        return zip(text_scores, map(np.concatenate, token_odds), strict=True)
