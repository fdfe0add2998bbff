"""`make bench`: texts a second and peak memory on dev, for our models and for the organisers' inference.

Each system runs in a process of its own, from a cold cache. Loading and one warm-up text are not timed.
"""

import argparse
import json
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean

from measuring import RUNS, find, measured, trained

from semeval_c import Document, read_documents
from semeval_c.cli.running import keep_freed_memory
from semeval_c.data import official
from semeval_c.experiments.submission import data_folder
from semeval_c.models.folder import BUNDLED, read_card
from semeval_c.models.registry import model_type
from semeval_c.report.tables import MISSING, Table, number

LONGFORMER_TEXTS = 12
Predictor = Callable[[Sequence[Document]], list[int]]


def _longformer(padded: bool, device: str | None) -> Predictor:
    """Longformer-base with random weights, which cost the same. It shares RoBERTa's tokenizer."""
    import torch
    import transformers

    from semeval_c.features.devices import resolve_device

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


def _ours(folder: Path, fp32: bool, device: str | None) -> Predictor:
    card = read_card(folder)
    kind = model_type(card.model)
    model = kind(kind.settings_type.parse(card.settings | ({"precision": "fp32"} if fp32 else {})), card, device)
    model.load_state(folder)
    return lambda documents: [prediction.label for prediction in model.stream(documents)]


def _work(dev: Path, system: str, mode: str, device: str | None) -> None:
    keep_freed_memory()
    documents, theirs = list(read_documents(dev, "required")), system == "longformer"
    predict = _longformer(mode == "padded", device) if theirs else _ours(Path(system), mode == "fp32", device)
    documents = documents[:: len(documents) // LONGFORMER_TEXTS + 1] if theirs else documents
    predict([Document("One text to warm up with.")])
    started = time.perf_counter()
    labels = predict(documents)
    speed = len(documents) / (time.perf_counter() - started)
    mae = fmean(abs(label - document.gold) for label, document in zip(labels, documents, strict=True))
    print(json.dumps([speed, None if theirs else mae]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path)
    parser.add_argument("--device")
    ours = ["light", "surprisal:fast", "surprisal", "encoder", "detector"]
    parser.add_argument("--models", nargs="+", default=ours, help="detector, or NAME[:PRESET], trained if need be")
    parser.add_argument("--fp32", nargs="*", default=["surprisal:fast"], help="models to measure in plain fp32 too")
    parser.add_argument("--work", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.work:
        return _work(Path(arguments.work[0]), arguments.work[1], arguments.work[2], arguments.device)
    data = data_folder(arguments.data)
    runs = RUNS / "sample" if data == official.SAMPLE else RUNS
    systems = {f"Longformer-base, fp32, {mode}": ("longformer", mode) for mode in ("padded", "unpadded")}
    for name in arguments.models:
        folder = BUNDLED.get(name, runs / name.replace(":", "-"))
        if name != "detector":
            model, _, preset = name.partition(":")
            trained(folder, model, find(data, official.TRAIN.name), {"preset": preset} if preset else {})
        systems[name] = (str(folder), "default")
        if name in arguments.fp32:
            systems[f"{name}, fp32"] = (str(folder), "fp32")
    device, rows, references = ["--device", arguments.device] if arguments.device else [], [], []
    for name, work in systems.items():
        cost = measured(__file__, "--work", find(data, official.DEV.name), *work, *device)
        speed, mae = json.loads(cost.output)
        references += [speed] * (mae is None)
        ratios = [number(speed / reference, 1) for reference in references]
        rows.append([name, number(speed), *[*ratios, MISSING][:2], number(cost.gibibytes, 1), number(mae)])
    columns = ["system", "texts a second", "times padded", "times unpadded", "peak GiB", "MAE"]
    return Table(f"Inference on {find(data, official.DEV.name)}", columns, rows).show()


if __name__ == "__main__":
    main()
