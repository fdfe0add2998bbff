"""`make bench`: texts a second and peak memory on dev, for our models and for the organisers' inference.

Each system runs in a process of its own, with no cached features. Loading and one warm-up text are not timed.
"""

import argparse
import json
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import RUNS, find, measured, trained

from semeval_c import Document, load, read_documents
from semeval_c.evaluation.report.tables import MISSING, Table, number, percent
from semeval_c.files import official
from semeval_c.files.data_folder import data_folder
from semeval_c.models.folder import BUNDLED, CONFIG, locate, read_card
from semeval_c.models.settings import items

LONGFORMER_TEXTS = 12
WIDTH = 1536
Predictor = Callable[[Sequence[Document]], list[int]]


def _longformer(padded: bool, device: str | None) -> Predictor:
    """Longformer-base with random weights, which cost the same. It shares RoBERTa's tokenizer."""
    import torch
    import transformers

    from semeval_c.backbones.devices import resolve_device

    transformers.logging.set_verbosity_error()
    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    config = transformers.LongformerConfig(
        attention_window=512, vocab_size=50265, max_position_embeddings=4098, type_vocab_size=1
    )
    model = transformers.LongformerForTokenClassification(config).to(resolve_device(device)).eval()

    @torch.no_grad()
    def first_machine_token(document: Document) -> int:
        tokens = [token for word in document.words for token in tokenizer.tokenize(word)][:1024]
        ids = torch.tensor([tokenizer.convert_tokens_to_ids(tokens)], device=model.device)
        ids = torch.nn.functional.pad(ids, (0, (1024 - len(tokens)) * padded), value=tokenizer.pad_token_id)
        return int(model(ids, attention_mask=ids != tokenizer.pad_token_id).logits[0].argmax(1).argmax())

    return lambda documents: list(map(first_machine_token, documents))


def _ours(folder: str, runtime: str, device: str | None) -> Predictor:
    model = load(folder, device=device, runtime=None if runtime == "default" else runtime)
    return lambda documents: [prediction.label for prediction in model.stream(documents)]


def _texts(dev: Path, count: int) -> list[Document]:
    documents = list(read_documents(dev, "required"))
    return documents[:: -(-len(documents) // count)]


def _work(dev: Path, system: str, mode: str, count: int, device: str | None) -> None:
    predict = _longformer(mode == "padded", device) if system == "longformer" else _ours(system, mode, device)
    documents = _texts(dev, count)
    predict([Document("One text to warm up with.")])
    started = time.perf_counter()
    labels = predict(documents)
    print(json.dumps([len(documents) / (time.perf_counter() - started), labels]))


def matrix_rate(int8: bool) -> float:
    """Operations a second in a large dense layer on every core, in the faster of torch and ONNX Runtime."""
    import torch

    from semeval_c.backbones.export import export, quantize
    from semeval_c.backbones.graphs import Graph, cores, on_all_cores

    layer, rows = torch.nn.Linear(WIDTH, WIDTH, bias=False).requires_grad_(False), torch.rand(cores(), WIDTH, WIDTH)
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "layer.onnx")
        export(layer, lambda states: [layer(states)], lambda tokens: {"states": rows[:1, :tokens]}, path)
        if int8:
            quantize(path)
        graph = Graph(path)
    ways = [lambda: on_all_cores(lambda own: graph(states=own[None])[0], rows.numpy()), lambda: layer(rows)]
    return 2 * cores() * WIDTH**3 / min(min(timeit.repeat(way, number=1, repeat=8)) for way in ways)


def operations(folder: Path, documents: Sequence[Document]) -> float:
    """For each text, those that the backbones' dense layers need to read every token once."""
    from semeval_c.backbones.pretrained import Pretrained

    card, total = read_card(folder), 0
    depths = items(str(card.settings.get("layer", card.settings.get("backbone_layers", ""))))
    for wanted, layers in zip(card.backbones, depths, strict=False):
        backbone = Pretrained(wanted.id, wanted.revision, int(layers))
        width, depth = backbone.config.hidden_size, backbone.config.num_hidden_layers
        weights = depth * (4 * width**2 + 2 * width * getattr(backbone.config, "intermediate_size", 4 * width))
        total += 2 * weights * sum(len(backbone.plain.encode(d.joined("normalized")[0])) for d in documents)
    return total / len(documents)


def _folder(name: str, data: Path) -> Path:
    if name in BUNDLED or Path(name, CONFIG).exists():
        return locate(name)
    folder = (RUNS / "sample" if data == official.SAMPLE else RUNS) / name.replace(":", "-")
    model, _, preset = name.partition(":")
    trained(folder, model, find(data, official.TRAIN.name), {"preset": preset} if preset else {})
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--device")
    ours = ["light", "compact", "surprisal", "encoder", *BUNDLED]
    parser.add_argument("--models", nargs="+", default=ours, help="a saved model, or NAME[:PRESET], trained if need be")
    parser.add_argument("--texts", type=int, default=505, help="how many of dev's texts our models read")
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        return _work(Path(arguments.work[0]), arguments.work[1], arguments.work[2], arguments.texts, arguments.device)
    data = data_folder(arguments.data)
    dev, device = find(data, official.DEV.name), ["--device", arguments.device] if arguments.device else []

    def run(system: object, mode: str, count: int) -> tuple[float, list[int], float]:
        cost = measured(__file__, "--work", dev, system, mode, "--texts", count, *device, cold=False)
        speed, labels = json.loads(cost.output)
        return speed, labels, cost.gibibytes

    def cells(speed: float, gibibytes: float) -> list[str]:
        return [number(speed), number(speed / theirs["padded"][0], 1), number(gibibytes, 1)]

    folders, rates = {name: _folder(name, data) for name in arguments.models}, [matrix_rate(False), matrix_rate(True)]
    theirs = {mode: run("longformer", mode, LONGFORMER_TEXTS) for mode in ("padded", "unpadded")}
    rows = [[f"Longformer-base, {mode}", *cells(s, size), MISSING, MISSING] for mode, (s, _, size) in theirs.items()]
    for name, folder in folders.items():
        settings, needed = read_card(folder).settings, operations(folder, _texts(dev, arguments.texts))
        both = needed and not settings.get("packed") and not arguments.device
        first: list[int] = []
        for runtime in ("torch", "onnx") if both else ("default",):
            if runtime == "onnx":
                run(folder, runtime, 1)  # So that the export is not in the peak memory.
            speed, labels, size = run(folder, runtime, arguments.texts)
            same = sum(a == b for a, b in zip(first, labels, strict=True)) / len(labels) if first else None
            share = percent(speed * needed / rates[bool(settings.get("packed"))], 0) if needed else MISSING
            rows.append([f"{name}, {runtime}".removesuffix(", default"), *cells(speed, size), share, percent(same)])
            first = labels
    columns = ["system", "texts a second", "speed-up", "peak GiB", "share of the matrix rate", "same answers as torch"]
    note = "The speed-up is over the padded Longformer. The matrix rate is {:.0f} GFLOPS, and {:.0f} in int8."
    note = note.format(*(rate / 1e9 for rate in rates))
    return Table(f"Inference on {dev}", columns, rows, note).show()


if __name__ == "__main__":
    main()
