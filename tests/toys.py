"""Tiny backbones, settings and files, built on the spot."""

import csv
import json
from pathlib import Path
from random import Random

from semeval_c import read_documents

ROOT = Path(__file__).parent.parent
# A few short model-written reviews, under the official files' names.
TRAIN = ROOT / "tests" / "data" / "subtaskC_train.jsonl"
DEV = TRAIN.with_name("subtaskC_dev.jsonl")
HUMAN_WORDS = "well i dunno gonna stuff kinda pretty maybe really guess sure okay".split()  # noqa: SIM905
MACHINE_WORDS = "delve notably robust leverage holistic pivotal seamless foster nuanced".split()  # noqa: SIM905


def build_backbones(folder, width=16):
    import tokenizers
    import torch
    import transformers

    specials = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "mask_token": "<mask>"}
    core = tokenizers.ByteLevelBPETokenizer()
    texts = [document.text for document in read_documents(TRAIN)] + [" ".join(HUMAN_WORDS + MACHINE_WORDS)] * 200
    core.train_from_iterator(texts, 400, show_progress=False, special_tokens=[*specials.values(), "<|endoftext|>"])
    core.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=tokenizers.Tokenizer.from_str(core.to_str()), **specials
    )
    shared = {"vocab_size": len(tokenizer), "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    shared |= {"hidden_size": width, "num_hidden_layers": 2, "num_attention_heads": 2}
    encoder = {**shared, "intermediate_size": width, "max_position_embeddings": 66}
    torch.manual_seed(0)
    models = {
        "causal": transformers.GPT2LMHeadModel(transformers.GPT2Config(**shared, n_positions=64, n_inner=width)),
        "encoder": transformers.RobertaModel(transformers.RobertaConfig(**encoder)),
        "longformer": transformers.LongformerModel(transformers.LongformerConfig(**encoder, attention_window=8)),
        "classifier": transformers.RobertaForSequenceClassification(
            transformers.RobertaConfig(**encoder, id2label={0: "Human", 1: "AI"}, initializer_range=0.5)
        ),
        "tagger": transformers.RobertaForTokenClassification(
            transformers.RobertaConfig(**encoder, initializer_range=0.5)
        ),
    }
    for name, model in models.items():
        model.save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
    return {name: str(folder / name) for name in models}


def toy_settings(name, backbones):
    """Settings under which a model trains in a second or so."""
    tallied = {"epochs": 2, "phrase_buckets": 1009}
    frozen = {
        **tallied,
        "character_epochs": 0,
        "backbone": f"{backbones['causal']},{backbones['encoder']}",
        "layer": "1,2",
        "width": 8,
    }
    frozen |= {"layers": 2, "precision": "fp32"}
    return {
        "light": {**tallied, "character_epochs": 0, "buckets": 256, "width": 8, "layers": 2},
        "sentence-lstm": {"epochs": 2, "networks": 2, "hidden": 4},
        "char-lstm": {"epochs": 1, "networks": 1, "hidden": 4, "embedding": 4, "vocabulary_size": 64},
        "combined-lstm": {"epochs": 1, "parts": "paper", "ngram_buckets": 1009},
        "baseline": {"backbone": backbones["longformer"], "epochs": 1},
        "perplexity": {"backbone": backbones["causal"]},
        "perplexity-lr": {"backbone": f"{backbones['causal']},{backbones['causal']}"},
        **{f"{kind}-lr": {"backbone": backbones["encoder"]} for kind in ("roberta", "sroberta", "sts")},
        "surprisal": {**frozen, "token_scores": True},
        "robust": {**tallied, "backbone": backbones["encoder"], "precision": "fp32", "draws": 1},
        "encoder": {**tallied, "backbone": backbones["encoder"], "epochs": 1, "precision": "fp32"},
        "compact": {**tallied, "backbone": backbones["encoder"], "epochs": 1, "precision": "fp32", "teacher": "ratio"},
        "ensemble": {"members": "ratio,constant"},
        **{rival: {"scorer": backbones["causal"]} for rival in ("log-rank", "fast-detectgpt")},
        "binoculars": {"scorer": backbones["causal"], "reference": backbones["causal"]},
        "classifier": {"backbone": backbones.get("classifier")},
        "token-classifier": {"backbone": backbones.get("tagger")},
    }.get(name, {})


def flags(settings):
    return [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]


def words(vocabulary, count, rng):
    return [rng.choice(vocabulary) for _ in range(count)]


def plain_row(number, human, machine, **fields):
    """A text whose two authors share no word, so that any working model can learn it."""
    rng = Random(number)
    text = " ".join(words(HUMAN_WORDS, human, rng) + words(MACHINE_WORDS, machine, rng))
    return {"id": number, "text": text, "label": human, "group": f"g{number}", **fields}


def plain_rows(count, first=0, **fields):
    rng = Random(first)
    return [plain_row(n, rng.randint(5, 40), rng.randint(15, 40), **fields) for n in range(first, first + count)]


def human_rows(count, first=0, **fields):
    return [plain_row(n, 20 + n % 50, 0, **fields) for n in range(first, first + count)]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_jsonl(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def roft_rows(passages, guesses=2):
    """Rows in the published layout, with a header."""
    rows = [["model", "dataset", "annotator", "dec_strat_value", "prompt_body", "gen_body"]]
    rows[0] += ["true_boundary_index", "predicted_boundary_index"]
    for number in range(passages):
        rng = Random(number)
        index = rng.choice([1, 3, 5, 7, 9, 9])
        human = [" ".join(words(HUMAN_WORDS, 5, rng)) + "." for _ in range(index + 1)]
        machine = [" ".join(words(MACHINE_WORDS, 5, rng)) + "." for _ in range(9 - index)]
        source = ["gpt2", "News" if number % 2 else "Stories"] if number else ["rare", "Recipes"]
        for guess in range(guesses):
            texts = ["_SEP_".join(human), "_SEP_".join(machine)]
            rows.append([*source, guess, "0.4", *texts, index, rng.randint(0, 9)])
    return rows


def write_csv(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as stream:
        csv.writer(stream, **dialect).writerows(rows)
    return path
