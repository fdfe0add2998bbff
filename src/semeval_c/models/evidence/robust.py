"""`robust`: `encoder` trained for other kinds of text, with its own answer to *whether* a machine wrote any.

Only a low-rank change to the backbone is learned, so the folder is small and the backbone comes from the Hub.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, ClassVar

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from semeval_c.boundary import Calibration
from semeval_c.data.splits import group_key
from semeval_c.errors import UsageError
from semeval_c.features.backbones import Pretrained
from semeval_c.features.devices import compute_dtype
from semeval_c.models.base import Card
from semeval_c.models.evidence.encoder import Encoder, EncoderSettings
from semeval_c.models.evidence.gated import GatedNetwork
from semeval_c.models.folder import load_model, read_card
from semeval_c.models.neural.model import Epochs, NeuralModel, shapes
from semeval_c.models.settings import Rate, Share, Weight, items
from semeval_c.nn.batching import Example, with_glued
from semeval_c.text.document import Document
from semeval_c.training.calibration import calibrate, calibrate_whether

# Calibration reads at most this many mixed texts of each domain, and as many of those left out.
_CALIBRATION_TEXTS = 200


class RobustSettings(EncoderSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    held_out: Rate = 0.12
    backbone_layers: NonNegativeInt = 10
    frozen_layers: NonNegativeInt = 4
    rank: PositiveInt = 8
    crop: PositiveInt = 160
    splices: Weight = 0.0
    phrase_buckets: PositiveInt = 1_200_007
    epochs: PositiveInt = 3
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 8e-4
    average_epochs: Weight = 0.5
    # Domains or topics kept out of training. Their human texts set the threshold.
    left_out: str = ""
    # The share of those texts that the threshold may flag. Other corpora get several times this share.
    false_alarms: Rate = 0.005
    # Domains made by joining two texts. The marks at their joints would not carry over, and are not learned.
    glued: str = "students,open-models"
    # A domain is drawn in proportion to its size to this power: 0 is equal shares, and 1 is no balancing.
    balance: Share = 0.6
    # Texts drawn in an epoch, for each training text.
    draws: PositiveFloat = 0.45
    # The share of the mixed texts that are cut down to their machine part.
    all_machine: Share = 0.06
    # A saved `robust` folder whose weights to go on from, and the share of the draws from domains new to it.
    start: str = ""
    new_share: Share = 0.45


def _names(document: Document) -> set[str]:
    return {str(document.fields.get(name)) for name in ("domain", "topic")}


class Robust(Encoder):
    settings_type = RobustSettings
    settings: RobustSettings

    def build(self) -> GatedNetwork:
        dtype = compute_dtype(self.torch_device, self.settings.precision)
        return GatedNetwork(self.backbone, self.settings, self.settings.rank, dtype)

    def stored(self) -> dict[str, Tensor]:
        frozen = {name for name, parameter in self.network.named_parameters() if not parameter.requires_grad}
        return {name: tensor for name, tensor in super().stored().items() if name not in frozen}

    def save_state(self, folder: Path) -> None:
        NeuralModel.save_state(self, folder)

    def load_state(self, folder: Path) -> None:
        [wanted] = self.card.backbones
        self.backbone = Pretrained(wanted.id, wanted.revision, self.settings.backbone_layers)
        NeuralModel.load_state(self, folder)

    def _is_left_out(self, document: Document) -> bool:
        return bool(_names(document) & set(items(self.settings.left_out)))

    def split(self, documents: Sequence[Document]) -> tuple[list[Document], list[Document]]:
        known = set().union(*map(_names, documents))
        if unknown := [name for name in items(self.settings.left_out) if name not in known]:
            raise UsageError(f"left_out names {unknown[0]!r}, which is no training text's domain or topic")
        left_out = {document.group for document in documents if self._is_left_out(document)}
        train, held_out = super().split([d for d in documents if d.group not in left_out])
        if self.settings.start:
            card = read_card(Path(self.settings.start))
            if card.saw_any(self.card.train_files):
                untouched = set(card.held_out_groups)
                train += [document for document in held_out if group_key(document) not in untouched]
                held_out = [document for document in held_out if group_key(document) in untouched]
        if not train:
            raise UsageError("left_out leaves nothing to train on")
        return train, held_out + [d for d in documents if d.group in left_out]

    def calibrate(self, held_out: Sequence[Document]) -> Calibration:
        mixed = defaultdict(list)
        for document in held_out:
            if not document.all_human:
                mixed[document.fields.get("domain"), self._is_left_out(document)].append(document)
        human = [document for document in held_out if document.all_human]
        documents = [d for some in mixed.values() for d in some[:: len(some) // _CALIBRATION_TEXTS + 1]]
        documents += list(filter(self._is_left_out, human)) or human
        estimates = self.estimate(documents)
        calibration, cases = calibrate(documents, estimates), list(zip(documents, estimates, strict=True))
        strangers = [case for case in cases if self._is_left_out(case[0])]
        texts = f"human texts of {'kinds left out' if strangers else 'the kinds trained on'}, which set the threshold"
        return calibrate_whether(calibration, strangers or cases, self.settings.false_alarms, texts)

    def _go_on_from(self, folder: Path) -> Card:
        """Take over a saved model's weights, and the record of what it saw."""
        earlier = load_model(folder, self.device)
        if not isinstance(earlier, Robust) or earlier.card.backbones != self.card.backbones:
            raise UsageError(f"start: {folder} must hold a `robust` model on the backbone {self.settings.backbone}")
        if shapes(earlier.stored()) != shapes(self.stored()):
            raise UsageError(f"start: {folder} was trained with other sizes; give the settings in its config.json")
        self.network.load_state_dict(earlier.stored(), strict=False)
        self.card.inherit([earlier.card])
        return earlier.card

    def _draw_weights(self, domains: Sequence[str], known: Collection[str]) -> list[float]:
        """How often to draw each text. `known` are the domains that `start` trained on."""
        sizes, balance = Counter(domains), self.settings.balance
        shares = {domain: size**balance for domain, size in sizes.items()}
        old, new = (sum(shares[d] for d in shares if (d in known) == side) for side in (True, False))
        if old and new:
            wanted = self.settings.new_share
            shares = {d: share * ((1 - wanted) / old if d in known else wanted / new) for d, share in shares.items()}
        return [shares[domain] / sizes[domain] for domain in domains]

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        settings = self.settings
        known = self._go_on_from(Path(settings.start)).domains if settings.start else []
        domains = [str(document.fields.get("domain")) for document in documents]
        examples = [
            replace(example, real_joint=domain not in items(settings.glued))
            for example, domain in zip(self.tallied(documents), domains, strict=True)
        ]
        weights = self._draw_weights(domains, known)

        def crop(example: Example, rng: Random) -> Example:
            if rng.random() < settings.all_machine:
                example = example.crop(example.label, len(example.cuts) - 1)
            return self.crop(example, rng)

        def draw(rng: Random) -> list[Example]:
            drawn = rng.choices(examples, weights, k=math.ceil(settings.draws * len(examples)))
            return [crop(example, rng) for example in with_glued(drawn, settings.splices, rng)]

        return draw
