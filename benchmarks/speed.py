"""How many texts a second the models predict, once they are loaded and with no cached features."""

import resource
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas
from shared import MAXRSS_PER_GIB, Options

from semeval_c import Document, load
from semeval_c.evaluation.report.columns import Column, tabulate
from semeval_c.evaluation.report.tables import Table
from semeval_c.evaluation.results import Record
from semeval_c.models.loading import BUNDLED, read_config

# The Longformer takes seconds for a text on a CPU, and with padding every text costs the same.
_LONGFORMER_TEXTS = 12
# The length to which the organisers cut and pad each text.
_LONGFORMER_TOKENS = 1024
# Models that are timed together take turns of this many texts, so that a busy machine slows them alike.
_TEXTS_A_TURN = 20
_WARM_UP = Document("One text to warm up with.")


def _in_new_process(function: Callable[..., Record], *arguments: object) -> Record:
    """Call a function in a child of the fork server, whose peak memory owes nothing to this process."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as executor:
        return executor.submit(function, *arguments).result()


def _timed(predict: Callable[[Sequence[Document]], list[int]], documents: Sequence[Document]) -> Record:
    """Return a predictor's speed and labels, and this process's peak memory."""
    predict([_WARM_UP])
    started = time.perf_counter()
    labels = predict(documents)
    texts_per_second = len(documents) / (time.perf_counter() - started)
    gibibytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_GIB
    return {"speed": texts_per_second, "gibibytes": gibibytes, "labels": labels}


def _time_longformer(options: Options, padded: bool) -> Record:
    """Time the organisers' inference, on Longformer-base with random weights. It has RoBERTa's tokenizer."""
    import torch
    import transformers

    from semeval_c.backbones.devices import resolve_device

    transformers.logging.set_verbosity_error()
    tokenizer = transformers.AutoTokenizer.from_pretrained("FacebookAI/roberta-base")
    config = transformers.LongformerConfig(vocab_size=50265, max_position_embeddings=4098, type_vocab_size=1)
    model = transformers.LongformerForTokenClassification(config).to(resolve_device(options.device)).eval()

    @torch.no_grad()
    def first_machine_token(document: Document) -> int:
        tokens = [token for word in document.words for token in tokenizer.tokenize(word)][:_LONGFORMER_TOKENS]
        if padded:
            tokens += [tokenizer.pad_token] * (_LONGFORMER_TOKENS - len(tokens))
        ids = torch.tensor([tokenizer.convert_tokens_to_ids(tokens)], device=model.device)
        return int(model(ids, attention_mask=ids != tokenizer.pad_token_id).logits[0].argmax(1).argmax())

    return _timed(lambda documents: list(map(first_machine_token, documents)), options.dev()[:_LONGFORMER_TEXTS])


def _time_model(options: Options, folder: Path, runtime: str | None, n_texts: int | None = None) -> Record:
    model = load(folder, device=options.device, runtime=runtime)
    return _timed(lambda documents: [p.boundary for p in model.stream(documents)], options.dev()[:n_texts])


def speed(options: Options) -> list[Table]:
    """Time our models and the organisers' on dev. One that can run in torch or in ONNX Runtime is timed in both."""
    names = options.models or ("light", "compact", "surprisal", "encoder", *BUNDLED)
    folders = {name: options.model(name) for name in names}
    timings = {
        "Longformer-base, padded": _in_new_process(_time_longformer, options, True),
        "Longformer-base, unpadded": _in_new_process(_time_longformer, options, False),
    }
    for name, folder in folders.items():
        config = read_config(folder)
        if options.device or not config.backbones or "runtime" not in config.settings or config.settings.get("packed"):
            timings[name] = _in_new_process(_time_model, options, folder, None)
            continue
        in_torch = timings[f"{name}, torch"] = _in_new_process(_time_model, options, folder, "torch")
        _in_new_process(_time_model, options, folder, "onnx", 1)  # So that the export is not in the peak memory.
        in_onnx = timings[f"{name}, onnx"] = _in_new_process(_time_model, options, folder, "onnx")
        in_onnx["same"] = np.equal(in_onnx["labels"], in_torch["labels"]).mean()
    results = pandas.DataFrame([{"system": name, **timing} for name, timing in timings.items()])
    results["speed-up"] = results["speed"] / results["speed"][0]
    columns = [
        Column("texts a second", "speed", ",.2f"),
        Column("speed-up", "speed-up", ",.1f"),
        Column("peak GiB", "gibibytes", ".1f"),
        Column("same labels as torch", "same", ".1%"),
    ]
    return [tabulate("Inference on dev", results, ["system"], columns)]


def int8(options: Options) -> list[Table]:
    """Time detectors on the test split, and count how often each gives the verdict of the first one in fp32."""
    names = options.models or list(BUNDLED)
    texts = options.sample(options.corpus_texts("test"), 300)
    exact = f"{names[0]}, fp32"
    models = {exact: load(names[0], precision="fp32")} | {name: load(name) for name in names}
    seconds = dict.fromkeys(models, 0.0)
    verdicts: dict[str, list[str]] = {name: [] for name in models}
    for model in models.values():
        model.predict([_WARM_UP])
    for start in range(0, len(texts), _TEXTS_A_TURN):
        for name, model in models.items():
            started = time.process_time()
            verdicts[name] += [prediction.verdict for prediction in model.predict(texts[start : start + _TEXTS_A_TURN])]
            seconds[name] += time.process_time() - started
    results = pandas.DataFrame({"system": list(models)})
    results["speed"] = [len(texts) / seconds[name] for name in models]
    results["same"] = [np.mean(np.array(verdicts[name]) == verdicts[exact]) for name in models]
    columns = [Column("texts a second of CPU time", "speed", ".2f"), Column("same verdict", "same", ".1%")]
    return [tabulate(f"On {len(texts)} texts", results, ["system"], columns)]
