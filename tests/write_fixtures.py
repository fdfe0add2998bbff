"""Add to `tests/released/` what it lacks: a tiny folder of each model kind with its answers.

What is there is never rewritten, because every later release must still pass against it.
"""

import json
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import toys

from semeval_c.models.config import FORMAT_VERSION
from semeval_c.models.registry import MODELS, create
from semeval_c.training.pipeline import train

RELEASED = Path(__file__).with_name("released")
TEXTS = [
    "We ran it twice.  It broke both times, sadly. Overall, the approach demonstrates notable promise. It is clear.",
    "“Short”\r\none",
]
# The tiny folders above have barely learned, so most parts of a network leave no trace in their answers.
# These have learned long enough for every part to matter, and are pinned in fp32, on longer texts.
LEARNED = {
    "light": {"epochs": 25, "learning_rate": 0.02},
    "surprisal": {"epochs": 25, "learning_rate": 0.02},
    "encoder": {"epochs": 12, "learning_rate": 0.003},
    "robust": {"epochs": 20, "learning_rate": 0.02},
    "char-lstm": {"epochs": 8},
    "baseline": {"epochs": 8, "learning_rate": 0.01},
    "ensemble": {"members": "learned/light,learned/surprisal"},
}
LONGER_TEXTS = [*TEXTS, *(row["text"] for row in toys.read_jsonl(toys.DEV)[:2])]


def pinned(model):
    """Log probabilities, in which a change to an unlikely boundary shows too."""
    return [
        {"label": p.boundary, "log_p": np.log(p.probabilities + 1e-9).round(4).tolist(), "found": p.machine_found}
        for p in model.predict(LONGER_TEXTS)
    ]


def write_folder(folder, backbones, **changes):
    settings = toys.toy_settings(folder.name, backbones) | changes
    model = create(folder.name, settings | ({"backbone": backbones["encoder"]} if folder.name == "baseline" else {}))
    train(model, [toys.TRAIN], folder)
    for part in (model, *getattr(model, "members", ())):
        for backbone in part.config.backbones:  # So that the folder opens in any checkout.
            backbone.id = os.path.relpath(backbone.id)
    model.save(folder)
    return model


def main():
    os.chdir(RELEASED)
    with TemporaryDirectory() as temporary:
        for name, built in toys.build_backbones(Path(temporary), width=8).items():
            if not Path("backbones", name).exists():
                shutil.copytree(built, Path("backbones", name))
    backbones = {path.name: path.as_posix() for path in Path("backbones").iterdir()}
    for name in MODELS:
        if not (folder := Path(f"format-{FORMAT_VERSION}", name)).exists():
            predictions = write_folder(folder, backbones).predict(TEXTS)
            answers = [{"label": p.boundary, "probabilities": p.probabilities.round(5).tolist()} for p in predictions]
            folder.with_suffix(".json").write_text(json.dumps(answers) + "\n")
    for name, changes in LEARNED.items():
        if not (folder := Path("learned", name)).exists():
            whole = {} if name == "ensemble" else {"held_out": 0}
            answers = pinned(write_folder(folder, backbones, **whole, **changes))
            folder.with_suffix(".json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
