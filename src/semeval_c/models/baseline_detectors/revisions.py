"""Pins and opens the transformers checkpoint that an external model runs.

A local checkpoint's revision is a hash of its config, weights and tokenizer alone. The rest of its folder may change
freely: the `checkpoint-N` subfolders and optimizer states that transformers' Trainer leaves there, or a user's notes.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from semeval_c.backbones.pretrained import Pretrained, resolve_revision
from semeval_c.errors import SetupError
from semeval_c.files.writing import digest, sha256
from semeval_c.models.baseline_detectors.names import TOKENIZER_FILES, checkpoint_files
from semeval_c.models.config import Backbone, ModelConfig


@cache
def _cached_sha256(path: Path, *stamp: int) -> str:
    """Hash a file once for each `stamp`. One command asks several times, and weights may take gigabytes."""
    return sha256(path)


def _local_revision(folder: Path) -> str:
    checksums = {}
    for path in checkpoint_files(folder):
        status = path.stat()
        checksums[path.name] = _cached_sha256(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return digest(checksums)


def pin_checkpoints(config: ModelConfig, names: Sequence[str]) -> list[Backbone]:
    """Return the checkpoints in a model's config. If it has none yet, first record these at their present revision."""
    if config.backbones:
        return config.backbones
    for name in names:
        folder = Path(name).expanduser().resolve()
        full_name, revision = (str(folder), _local_revision(folder)) if folder.is_dir() else resolve_revision(name)
        config.backbones.append(Backbone(id=full_name, revision=revision))
    return config.backbones


def open_checkpoint(pinned: Backbone) -> Pretrained:
    """Open a checkpoint, or refuse one that has changed since it was pinned."""
    folder = Path(pinned.id)
    if folder.is_dir() and not checkpoint_files(folder, TOKENIZER_FILES):
        raise SetupError(f"{folder} has no tokenizer; save the model's own there, with `tokenizer.save_pretrained`")
    verified = folder.is_dir() and _local_revision(folder) == pinned.revision
    # `Pretrained` checks any other revision: a Hub commit, or an earlier release's hash of the whole folder.
    return Pretrained(pinned.id, pinned.revision, verified=verified)
