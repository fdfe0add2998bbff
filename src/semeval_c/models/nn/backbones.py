"""Where a model's backbones are kept: on the Hub at a recorded revision, or inside its own folder."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from semeval_c.backbones.pretrained import Pretrained, find
from semeval_c.errors import UsageError
from semeval_c.models.card import Backbone, Card

_EMBEDDED = "backbone"


def pinned(card: Card, names: Sequence[str]) -> list[Backbone]:
    """The card's backbones. An untrained model's are recorded now, at their present revision."""
    card.backbones = card.backbones or [Backbone(id=name, revision=revision) for name, revision in map(find, names)]
    return card.backbones


class BackboneStore:
    """An encoder that a network trains. If `embedded`, the model's folder holds it whole, and opens without the Hub."""

    def __init__(self, card: Card, name: str, layers: int, *, embedded: bool) -> None:
        self.card, self.name, self.layers, self.embedded = card, name, layers, embedded
        # False when the weights are about to be read from a model folder.
        self.has_weights = True

    @cached_property
    def backbone(self) -> Pretrained:
        [wanted] = pinned(self.card, [self.name])
        backbone = Pretrained(wanted.id, wanted.revision, self.layers)
        if backbone.causal:
            raise UsageError(f"{self.name} is a causal model, which suits `surprisal`; name an encoder")
        return backbone

    def save(self, folder: Path) -> None:
        if self.embedded:
            self.backbone.save_description(folder / _EMBEDDED)

    def load(self, folder: Path) -> None:
        if self.embedded:
            self.backbone, self.has_weights = Pretrained(str(folder / _EMBEDDED)), False
