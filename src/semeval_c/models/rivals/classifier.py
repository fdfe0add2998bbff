"""`classifier`: any text classifier that tells a machine's text from a human's, read in windows."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from torch import Tensor

from semeval_c.backbones.devices import compute_dtype, resolve_device
from semeval_c.decoding.change_point import Scores
from semeval_c.errors import UsageError
from semeval_c.models.rivals.base import Rival, RivalSettings
from semeval_c.models.rivals.batches import in_batches
from semeval_c.models.rivals.names import classifies
from semeval_c.models.settings import items
from semeval_c.text.subwords import Tokens, windows

_MACHINE = re.compile(r"(ai|machine|llm|(chat)?gpt\d*|fake|synthetic|generated)(generated|written)?(text)?")
_HUMAN = re.compile(r"(human|real)(generated|written)?(text)?")


def machine_classes(labels: Mapping[int, str], asked: str, name: str) -> list[int]:
    """Those that were asked for, by name or number, or else those that the labels' names make plain."""
    listed = ", ".join(f"{number} ({label})" for number, label in sorted(labels.items()))
    if wanted := items(asked):
        known = {str(number): number for number in labels} | {label: number for number, label in labels.items()}
        if unknown := [label for label in wanted if label not in known]:
            raise UsageError(f"{name} has no class {unknown[0]!r}; its classes are {listed}")
        if len(chosen := {known[label] for label in wanted}) == len(labels) > 1:
            raise UsageError(f"--set machine names every class of {name}; one must be left for a human's text")
        return sorted(chosen)
    plain = {number: re.sub(r"[\W_]", "", label.lower()) for number, label in labels.items()}
    machine, human = ([n for n, label in plain.items() if kind.fullmatch(label)] for kind in (_MACHINE, _HUMAN))
    if not machine or len(machine) + len(human) < len(labels) or (len(labels) > 1 and not human):
        raise UsageError(
            f"{name} does not say which of its classes is a machine's text: {listed}. "
            "Look it up on the model's page, and give its name or number with --set machine=CLASS"
        )
    return machine


def log_odds(logits: Tensor, machine: Sequence[int]) -> Tensor:
    """Of those classes against the others. A lone logit is its class's log odds already."""
    others = [number for number in range(logits.shape[1]) if number not in machine]
    return logits[:, list(machine)].logsumexp(1) - (logits[:, others].logsumexp(1) if others else 0)


class ClassifierSettings(RivalSettings):
    backbone: Annotated[str, Field(min_length=1)] = "openai-community/roberta-base-openai-detector"
    # The names or numbers of the classes that are a machine's text; empty to read them from the config.
    machine: str = ""
    # How many tokens it sees at once for the text's score, and for the words' evidence.
    window: Annotated[int, Field(ge=8)] = 512
    evidence_window: Annotated[int, Field(ge=8)] = 64

    @property
    def models(self) -> list[str]:
        return [self.backbone]


class Classifier(Rival[ClassifierSettings]):
    """A text's score is the mean log odds of its equal parts, and a token's that of a short window round it."""

    settings_type = ClassifierSettings

    @cached_property
    def machine(self) -> list[int]:
        [backbone] = self.backbones
        if not classifies(backbone.config.architectures):
            raise UsageError(f"{backbone.name} is not a text classifier")
        return machine_classes(backbone.config.id2label, self.settings.machine, backbone.name)

    @cached_property
    def network(self) -> Any:
        [backbone], device = self.backbones, resolve_device(self.device)
        # A classifier made from a causal model finds a text's last token by the padding.
        backbone.config.pad_token_id = backbone.tokenizer.pad_token_id or 0
        dtype = compute_dtype(device, self.settings.precision)
        return backbone.model(device, "AutoModelForSequenceClassification", dtype).eval()

    def check(self) -> None:
        _ = self.machine

    def _read(self, texts: Sequence[Sequence[NDArray[np.int64]]]) -> list[Scores]:
        """The log odds of each window of each text."""
        machine, network = self.machine, self.network

        def run(inputs: dict[str, Tensor]) -> Tensor:
            return log_odds(network(**inputs).logits.float(), machine)

        odds = iter(in_batches([ids for own in texts for ids in own], self.backbones[0], network.device, run))
        return [np.array(list(islice(odds, len(own)))) for own in texts]

    def judge(self, texts: Sequence[Tokens]) -> Iterable[tuple[float, Scores]]:
        long, short = map(self.backbones[0].capacity, (self.settings.window, self.settings.evidence_window))
        cut = [list(windows(len(tokens.ids), short, short // 4, short // 4)) for tokens in texts]
        wholes = self._read([np.array_split(tokens.ids, -(-len(tokens.ids) // long)) for tokens in texts])
        parts = self._read([[tokens.ids[w.tokens] for w in own] for tokens, own in zip(texts, cut, strict=True)])
        for whole, part, own in zip(wholes, parts, cut, strict=True):
            yield float(whole.mean()), np.repeat(part, [w.kept.stop - w.kept.start for w in own])
