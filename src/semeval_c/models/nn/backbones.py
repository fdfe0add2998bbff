"""Keeps track of the pretrained models (backbones) that a model uses, so that a saved model finds the same ones again.

A backbone that training leaves unchanged stays on the Hugging Face Hub, and the model's config pins its revision. One
that is fine-tuned is embedded in the model's folder.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from semeval_c.backbones.pretrained import Pretrained, resolve_revision
from semeval_c.errors import UsageError
from semeval_c.models.config import Backbone, ModelConfig

# This subfolder holds an embedded backbone's config and tokenizer. Its weights are among the model's own.
_EMBEDDED_FOLDER = "backbone"


def pin_backbones(config: ModelConfig, names: Sequence[str]) -> list[Backbone]:
    """Return the backbones in a model's config. If it has none yet, first record these at their present revision."""
    if not config.backbones:
        config.backbones = [Backbone(id=name, revision=revision) for name, revision in map(resolve_revision, names)]
    return config.backbones


class BackboneStore:
    """Opens, saves and loads the pretrained encoder inside a network, cut to its first `layers` layers (0 is all).

    If it is `embedded`, the model's folder holds it whole, and opens without the Hub.
    """

    def __init__(self, config: ModelConfig, name: str, layers: int, *, embedded: bool) -> None:
        self.config = config
        self.name = name
        self.layers = layers
        self.embedded = embedded
        # False when the weights are about to be read from a model folder, so that the pretrained ones are not needed.
        self.has_weights = True

    @cached_property
    def backbone(self) -> Pretrained:
        [pinned] = pin_backbones(self.config, [self.name])
        backbone = Pretrained(pinned.id, pinned.revision, self.layers)
        if backbone.causal:
            raise UsageError(f"{self.name} is a causal model, which suits `surprisal`; name an encoder")
        return backbone

    def save(self, folder: Path) -> None:
        if self.embedded:
            self.backbone.save_description(folder / _EMBEDDED_FOLDER)

    def load(self, folder: Path) -> None:
        if self.embedded:
            self.backbone = Pretrained(str(folder / _EMBEDDED_FOLDER))
            self.has_weights = False
