"""Train the recipe of `make detector` or `make detector-small` in stages, each of which may run on another machine.

`train` goes on from `NAME.safetensors`, and may be interrupted. `keep` writes the last whole epoch back to that
file: the averaged weights, the best ones and the history, without the optimizer's much larger state.
"""

import argparse
import json
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from semeval_c.cli.options import parse_overrides
from semeval_c.cli.running import running
from semeval_c.files.official import TRAIN
from semeval_c.files.writing import cache_folder, replacing
from semeval_c.models.folder import check_replaceable, save_model
from semeval_c.models.registry import create
from semeval_c.training.pipeline import read_training, train_on

MODELS = {"detector": "robust", "detector-small": "compact"}


def keep(checkpoint: Path, stage: Path) -> None:
    state = torch.load(checkpoint, map_location="cpu")
    history = state["history"]
    kinds = ["average"] + ["best"] * (history["best_epoch"] < history["epochs"])
    tensors = {f"{kind}.{n:03}": tensor.half().contiguous() for kind in kinds for n, tensor in enumerate(state[kind])}
    with replacing(stage) as draft:
        save_file(
            tensors, draft, {"history": json.dumps(history), "groups": json.dumps(state["optimizer"]["param_groups"])}
        )
    print(json.dumps(history))


def restore(checkpoint: Path, stage: Path) -> None:
    with safe_open(stage, "pt") as file:
        history, groups = (json.loads(file.metadata()[key]) for key in ("history", "groups"))
    if checkpoint.exists() and torch.load(checkpoint, map_location="cpu")["history"]["epochs"] >= history["epochs"]:
        return
    tensors = sorted(load_file(stage).items())
    average, best = ([t.float() for name, t in tensors if name.startswith(kind)] for kind in ("average", "best"))
    state = {"weights": average, "average": average, "best": best or average, "history": history}
    with replacing(checkpoint) as draft:
        torch.save(state | {"optimizer": {"state": {}, "param_groups": groups}}, draft)


def train(name: str, data: Path, out: Path, settings: dict[str, str], checkpoint: Path) -> None:
    check_replaceable(out)
    model = create(MODELS[name], {"preset": "detector", **settings})
    files = [*data.glob("corpus/calibration/*.jsonl"), *data.glob("corpus/train/*.jsonl")]
    documents = read_training(model.card, [*sorted(files), next(data.glob(f"*/{TRAIN.name}"), data / TRAIN.name)])
    train_on(model, documents, None, checkpoint)
    save_model(model, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["train", "keep"])
    parser.add_argument("--name", choices=MODELS, default="detector")
    parser.add_argument(
        "--data", type=Path, default=Path("data"), help="the folder with the corpus and the task's files"
    )
    parser.add_argument("--out", type=Path, help="written when training has ended; by default runs/NAME")
    parser.add_argument("--set", action="append", default=[], help="epochs=N ends the training there, and calibrates")
    arguments = parser.parse_args()
    name = arguments.name
    checkpoint, stage = cache_folder("checkpoints", f"{name}-stages"), Path(__file__).with_name(f"{name}.safetensors")
    if arguments.step == "keep":
        keep(checkpoint, stage)
        return
    if stage.exists():
        restore(checkpoint, stage)
    train(name, arguments.data, arguments.out or Path("runs", name), parse_overrides(arguments.set), checkpoint)


if __name__ == "__main__":
    with running():
        main()
