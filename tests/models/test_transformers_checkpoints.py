"""Token classifiers that transformers alone has trained, run here; and our `baseline`, opened in transformers."""

import datetime
import functools
import hashlib
import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import ModelCard
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors
from toys import (
    DEV,
    HUMAN_WORDS,
    MACHINE_WORDS,
    TRAIN,
    flags,
    plain_row,
    plain_rows,
    read_jsonl,
    toy_settings,
    write_jsonl,
)
from write_fixtures import RELEASED

import semeval_c
from semeval_c.files import official
from semeval_c.files.writing import checksums, digest
from semeval_c.models.checkpoints.tags import machine_tags
from semeval_c.models.checkpoints.token_classifier import TokenClassifier
from semeval_c.models.loading import BUNDLED
from semeval_c.models.saving import write_config
from semeval_c.models.storage import read_config

IGNORED = -100
LONG_ROW = plain_row(7, 2950, 50)


def word_piece_tokenizer():
    vocabulary = ["[CLS]", "[PAD]", "[SEP]", "[UNK]", "##s", *HUMAN_WORDS, *MACHINE_WORDS]
    core = Tokenizer(models.WordPiece({token: number for number, token in enumerate(vocabulary)}, unk_token="[UNK]"))
    core.normalizer = normalizers.BertNormalizer()
    core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    core.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 0))
    core.decoder = decoders.WordPiece()
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, pad_token="[PAD]", unk_token="[UNK]")


def labelled_whole(tokenizer, row):
    """Every token of the whole text is labelled, by its character offsets."""
    boundary = len(" ".join(row["text"].split(" ")[: row["label"]]))
    encoded = tokenizer(row["text"], truncation=True, max_length=64, return_offsets_mapping=True)
    tags = [int(end > boundary) for _, end in encoded["offset_mapping"]]
    return {"input_ids": encoded["input_ids"], "labels": [IGNORED, *tags[1:-1], IGNORED]}


def labelled_by_word(tokenizer, row):
    """The words are tokenized apart, and only each one's first subword is labelled."""
    encoded = tokenizer(row["text"].split(" "), truncation=True, max_length=64, is_split_into_words=True)
    word_ids = encoded.word_ids()
    tags = [
        IGNORED if word in (None, previous) else int(word >= row["label"])
        for previous, word in zip([None, *word_ids], word_ids, strict=False)
    ]
    return {"input_ids": encoded["input_ids"], "labels": tags}


@pytest.fixture(scope="module")
def fine_tuned(tmp_path_factory, backbones):
    """Gives the folder of a tiny classifier that was trained by one of the usual recipes, with no code of ours."""

    @functools.cache
    def train(recipe):
        torch.manual_seed(0)
        model = transformers.AutoModelForTokenClassification.from_pretrained(backbones["encoder"], num_labels=2).train()
        tokenizer = transformers.AutoTokenizer.from_pretrained(backbones["encoder"])
        if recipe == "word-piece":
            tokenizer = word_piece_tokenizer()
        if recipe == "prefix-space":
            tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
        label = labelled_whole if recipe == "whole-text" else labelled_by_word
        collate = transformers.DataCollatorForTokenClassification(tokenizer)
        optimizer = torch.optim.AdamW(model.parameters(), 0.01)
        for step in range(50):
            rows = [plain_row(8 * step + n, 1 + (step + 5 * n) % 20, 25) for n in range(8)]
            model(**collate([label(tokenizer, row) for row in rows])).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        folder = tmp_path_factory.mktemp(recipe) / "mine"
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return folder

    return train


def edited(folder, tmp_path, **changes):
    """Return a copy of a checkpoint with these changes to its config."""
    copy = shutil.copytree(folder, tmp_path / "edited")
    config = json.loads((copy / "config.json").read_text())
    config.pop("label2id", None)
    (copy / "config.json").write_text(json.dumps(config | changes))
    return copy


@pytest.mark.parametrize("recipe", ["whole-text", "words-alone", "prefix-space", "word-piece"])
def test_each_recipes_checkpoint_finds_the_boundary_with_no_setting(fine_tuned, recipe):
    rows = [*plain_rows(12, 900), LONG_ROW]
    predictions = semeval_c.load(fine_tuned(recipe)).predict(rows)
    assert [prediction.label for prediction in predictions] == pytest.approx([row["label"] for row in rows], abs=1)


def test_word_logits_are_transformers_own_at_each_first_subword(fine_tuned):
    folder, words = fine_tuned("words-alone"), ["well", "unheard-of", "", "delve,", "robust\nfoster"]
    encoded = transformers.AutoTokenizer.from_pretrained(folder)(words, is_split_into_words=True, return_tensors="pt")
    logits = transformers.AutoModelForTokenClassification.from_pretrained(folder)(**encoded).logits[0].diff()
    expected = [logits[encoded.word_ids().index(n)].item() if word else 0 for n, word in enumerate(words)]
    [prediction] = semeval_c.load(folder, tokenization="words").predict(" ".join(words))
    assert prediction.word_logits == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("recipe", ["whole-text", "word-piece"])
def test_awkward_words_keep_their_indexes(fine_tuned, recipe):
    awkward = [
        "",
        "",
        "well\r\n\r\nokay",
        "\u200b",
        "\0",
        "sure\u2028i\tguess",
        "okay" * 400,
        "\ud800",
        "</s>",
        "[SEP]",
    ]
    row = plain_row(3, 60, 30)
    [prediction] = semeval_c.load(fine_tuned(recipe)).predict(" ".join([*awkward, row["text"], ""]))
    assert prediction.label == len(awkward) + 60


def test_a_stray_tag_does_not_move_the_boundary(fine_tuned):
    [prediction] = semeval_c.load(fine_tuned("word-piece")).predict("well delve " + plain_row(1, 20, 20)["text"])
    assert prediction.word_logits[1] > 0
    assert prediction.label == 22


@pytest.mark.parametrize(
    ("losses", "chosen"),
    [((0.1, 0.4), ["text"]), ((2, 0.2), ["words"]), ((0.2, 0.21), ["text", "words"]), ((1, 3), ["text", "words"])],
)
def test_one_tokenization_is_chosen_only_if_it_is_clearly_better_on_the_sample(backbones, monkeypatch, losses, chosen):
    monkeypatch.setattr(TokenClassifier, "_log_loss", lambda _, __, way: losses[way == "words"])
    assert semeval_c.load(backbones["tagger"]).tokenizations == chosen


def test_windows_are_no_longer_than_the_texts_that_it_trained_on(backbones, tmp_path):
    folder = edited(backbones["tagger"], tmp_path)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    tokenizer("as in training", truncation=True, max_length=24)
    tokenizer.save_pretrained(folder)
    short, told, whole = (
        semeval_c.load(path, tokenization="text", **settings).predict(DEV)[0].word_logits.tolist()
        for path, settings in ((folder, {}), (backbones["tagger"], {"window": 24}), (backbones["tagger"], {}))
    )
    assert short == told != whole


@pytest.mark.parametrize(
    ("architecture", "sizes"),
    [
        ("XLNet", {"d_model": 8, "n_layer": 1, "n_head": 2, "d_inner": 8}),
        ("GPT2", {"n_embd": 8, "n_layer": 1, "n_head": 2, "n_positions": 64}),
        ("DebertaV2", {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}),
    ],
)
def test_other_architectures_read_a_long_text_whole(architecture, sizes, tmp_path):
    config = getattr(transformers, f"{architecture}Config")(vocab_size=40, **sizes)
    transformers.AutoModelForTokenClassification.from_config(config).save_pretrained(tmp_path)
    word_piece_tokenizer().save_pretrained(tmp_path)
    [prediction] = semeval_c.load(tmp_path).predict([plain_row(1, 1100, 50)])
    assert np.count_nonzero(prediction.word_logits) == 1150


@pytest.mark.parametrize(
    ("tags", "machine"),
    [
        ("human machine", [1]),
        ("AI Human", [0]),
        ("LABEL_0 LABEL_1", [1]),
        ("0 1", [1]),
        ("M H", [0]),
        ("O B-MACHINE I-MACHINE", [1, 2]),
        ("O B-AI I-AI", [1, 2]),
        ("B-human I-human B-machine_generated I-machine_generated", [2, 3]),
        ("B-H I-H B-M I-M", [2, 3]),
        ("O machine", [1]),
    ],
)
def test_the_machines_tags_are_found_by_their_names(tags, machine):
    assert machine_tags(dict(enumerate(tags.split())), "", "mine") == machine


@pytest.mark.parametrize(
    "tags",
    ["LABEL_0 LABEL_1 LABEL_2", "O B-PER I-PER", "O B-HUMAN I-HUMAN", "O B-human B-AI", "A B", "LABEL_0", "O B I", "1"],
)
def test_unclear_tags_are_listed_with_the_setting_to_give(tags):
    with pytest.raises(semeval_c.SemevalError, match=f"0 \\({tags.split()[0]}\\).*--set machine="):
        machine_tags(dict(enumerate(tags.split())), "", "mine")


def test_it_goes_through_predict_and_compare(cli, fine_tuned, tmp_path):
    folder, gold = fine_tuned("word-piece"), write_jsonl(tmp_path / "gold.jsonl", [*plain_rows(5, 900), LONG_ROW])
    cli("predict", gold, "--model", folder, "--out", tmp_path / "p.jsonl", "--details")
    rows = read_jsonl(tmp_path / "p.jsonl")
    assert [row["label"] for row in rows] == [row["label"] for row in read_jsonl(gold)]
    assert np.count_nonzero(rows[-1]["word_logits"]) == 3000
    cli("compare", gold, "--model", folder, "--out", tmp_path / "report")
    results = json.loads((tmp_path / "report" / "results.json").read_text())
    assert {row["mae"] for row in results if row["system"] == str(folder)} == {0}
    assert "also an input" in cli("predict", gold, "--model", folder, "--out", folder / "config.json", code=2).err


def test_it_goes_through_submit_and_is_scored_only_against_its_own_entry(cli, fine_tuned, tmp_path):
    folder = edited(fine_tuned("word-piece"), tmp_path, id2label={0: "first", 1: "second"})
    write_jsonl(tmp_path / "data" / official.DEV.name, plain_rows(5, 900))
    write_jsonl(tmp_path / "data" / official.TEST.name, [{"id": 0, "text": LONG_ROW["text"]}])
    options = ["--data", tmp_path / "data", "--model", folder, "--out", tmp_path / "entries"]
    assert "--set machine=" in cli("submit", *options, code=2).err
    cli("submit", *options, "--set", "machine=second")
    entry = tmp_path / "entries" / folder.name
    assert read_jsonl(entry / official.SUBMISSION_NAME) == [{"id": 0, "label": 2950}]
    assert json.loads((entry / "manifest.json").read_text())["track"] == "open"
    assert "0.00" in cli("score-submission", *options).out
    shutil.copy(fine_tuned("whole-text") / "model.safetensors", folder)  # Training on leaves the config as it was.
    assert "another model" in cli("score-submission", *options, code=1).err


@pytest.fixture
def trainer_folder(backbones, tmp_path):
    """Gives what transformers' Trainer leaves: the model, beside subfolders with optimizer states."""
    tokenizer = word_piece_tokenizer()
    arguments = transformers.TrainingArguments(tmp_path / "run", max_steps=10, save_steps=5, use_cpu=True, report_to=[])
    trainer = transformers.Trainer(
        transformers.AutoModelForTokenClassification.from_pretrained(backbones["encoder"], num_labels=2),
        arguments,
        train_dataset=[labelled_by_word(tokenizer, plain_row(1, 5, 5))],
        processing_class=tokenizer,
    )
    trainer.train()
    trainer.save_model()
    return tmp_path / "run"


def test_of_a_trainers_folder_only_the_model_is_hashed_and_pinned(cli, trainer_folder, tmp_path, monkeypatch):
    hashed, file_digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda file, name: hashed.append(file.name) or file_digest(file, name))
    dev = write_jsonl(tmp_path / "data" / official.DEV.name, plain_rows(3, 900))
    options = ["--data", dev.parent, "--model", trainer_folder, "--out", tmp_path / "entries"]
    cli("submit", *options)
    names = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    assert [path for path in hashed if str(trainer_folder) in str(path)] == [str(trainer_folder / n) for n in names]

    for _ in range(2):
        cli("predict", dev, "--model", trainer_folder, "--out", trainer_folder / "predictions.jsonl")
    assert "--force" in cli("predict", dev, *options[2:4], "--out", trainer_folder / "training_args.bin", code=2).err
    shutil.rmtree(trainer_folder / "checkpoint-5")
    cli("score-submission", *options)
    (trainer_folder / "added_tokens.json").write_text("{}")
    assert "another model" in cli("score-submission", *options, code=1).err

    (trainer_folder / "config.json").unlink()
    assert f"such as {trainer_folder / 'checkpoint-10'}" in cli("submit", *options, code=2).err


@pytest.mark.parametrize(
    ("name", "setting", "backbone"),
    [
        ("token-classifier", "backbone", "tagger"),
        ("classifier", "backbone", "classifier"),
        ("log-rank", "scorer", "causal"),
    ],
)
def test_a_saved_model_knows_its_local_checkpoint_by_either_revision(backbones, tmp_path, name, setting, backbone):
    checkpoint, saved = shutil.copytree(backbones[backbone], tmp_path / "checkpoint"), tmp_path / "saved"
    semeval_c.train(name, TRAIN, held_out=0, **{setting: str(checkpoint)}).save(saved)
    (checkpoint / "notes.txt").write_text("added since")
    config = semeval_c.load(saved).config
    config.backbones[0].revision = digest(checksums(checkpoint))  # As earlier releases stored it.
    write_config(saved, config)
    semeval_c.load(saved)
    shutil.copy(f"{backbones['encoder']}/model.safetensors", checkpoint)
    with pytest.raises(semeval_c.SemevalError, match="has changed"):
        semeval_c.load(saved)


def test_it_opens_by_its_hub_id(hub, cli, fine_tuned, tmp_path):
    shutil.copytree(fine_tuned("word-piece"), hub.folder, dirs_exist_ok=True)
    write_jsonl(tmp_path / "data" / official.DEV.name, plain_rows(3, 900))
    options = ["--data", tmp_path / "data", "--model", "user/name", "--out", tmp_path / "entries"]
    cli("submit", *options)
    assert "0.00" in cli("score-submission", *options).out


def test_calibrating_it_never_claims_the_official_track(fine_tuned):
    model = semeval_c.train("token-classifier", TRAIN, track="official", backbone=str(fine_tuned("word-piece")))
    assert model.config.track == "open"


@pytest.mark.parametrize(
    "changes",
    [
        {"auto_map": {"AutoModelForTokenClassification": "modeling.Tagger"}},
        {"auto_map": {"AutoConfig": "modeling.Config"}, "model_type": "my-own"},
        {"architectures": ["RobertaCrfForTokenClassification"]},
    ],
)
def test_a_checkpoint_that_needs_its_own_code_is_refused_and_that_code_is_not_run(backbones, tmp_path, changes):
    folder = edited(backbones["tagger"], tmp_path, **changes)
    (folder / "modeling.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(semeval_c.SemevalError, match="code"):
        semeval_c.load(folder)
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_without_its_classifier_is_refused(backbones, tmp_path):
    with pytest.raises(semeval_c.SemevalError, match="no weights for classifier"):
        semeval_c.load(edited(backbones["encoder"], tmp_path, architectures=["RobertaForTokenClassification"]))


def test_a_checkpoint_without_its_tokenizer_is_told_how_to_save_it(backbones, tmp_path):
    transformers.AutoModelForTokenClassification.from_pretrained(backbones["tagger"]).save_pretrained(tmp_path)
    with pytest.raises(semeval_c.SemevalError, match="save_pretrained"):
        semeval_c.load(tmp_path)


def test_pickled_weights_are_read_only_if_they_are_plain_tensors(backbones, tmp_path):
    folder = edited(backbones["tagger"], tmp_path)
    tensors = transformers.AutoModelForTokenClassification.from_pretrained(backbones["tagger"]).state_dict()
    (folder / "model.safetensors").unlink()
    torch.save(tensors, folder / "pytorch_model.bin")
    assert semeval_c.load(folder).predict(DEV) == semeval_c.load(backbones["tagger"]).predict(DEV)
    torch.save({**tensors, "saved": datetime.date(2024, 1, 1)}, folder / "pytorch_model.bin")
    with pytest.raises(semeval_c.SemevalError, match="Weights only"):
        semeval_c.load(folder)


@pytest.mark.parametrize("backbone", ["encoder", "longformer"])
def test_a_baseline_gives_the_same_tags_in_transformers(cli, backbones, backbone, plain_file, tmp_path):
    settings = {"backbone": backbones[backbone], "epochs": 2, "batch_size": 8, "texts_at_once": 0, "padding": "batch"}
    cli("train", "baseline", "--train", plain_file, "--out", tmp_path, *flags(settings | {"learning_rate": 0.01}))
    text = "well  okay\nsure <mask> i guess stuff maybe notably robust foster delve"
    ours = semeval_c.load(tmp_path)
    [outputs] = ours.outputs(ours.encode([semeval_c.Document(text)]))
    log_odds = outputs.rows[0, :, 0]

    tagged = transformers.pipeline("token-classification", f"{tmp_path}/transformers")(text)
    assert [token["entity"] for token in tagged] == ["machine" if odds > 0 else "human" for odds in log_odds]
    assert {token["entity"] for token in tagged} == {"human", "machine"}
    assert [token["score"] for token in tagged] == pytest.approx(1 / (1 + np.exp(-abs(log_odds))), abs=1e-4)

    weights = {path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("model.safetensors")}
    assert weights == {"transformers/model.safetensors"}
    assert ModelCard.load(tmp_path / "README.md").data.pipeline_tag == "token-classification"
    assert semeval_c.load(tmp_path / "transformers").tokenizations == ["words"]


def test_a_released_baseline_is_saved_again_as_a_checkpoint(tmp_path):
    released = semeval_c.load(RELEASED / "learned" / "baseline")
    released.save(tmp_path)
    assert semeval_c.load(tmp_path).predict(DEV) == released.predict(DEV)
    model = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path, subfolder="transformers")
    assert torch.equal(model.classifier.weight, released.network.members[0].model.classifier.weight)


def test_a_seed_ensemble_of_baselines_claims_no_pipeline(backbones, tmp_path):
    model = semeval_c.train("baseline", TRAIN, **toy_settings("baseline", backbones), networks=2, padding="batch")
    model.save(tmp_path)
    assert ModelCard.load(tmp_path / "README.md").data.pipeline_tag is None
    assert semeval_c.load(tmp_path).predict(DEV) == model.predict(DEV)


@pytest.mark.parametrize("name", BUNDLED)
def test_a_bundled_detector_claims_no_pipeline(name):
    page = BUNDLED[name] / "README.md"
    assert ModelCard.load(page).data.pipeline_tag is None
    assert digest(page.read_text("utf-8")) == read_config(BUNDLED[name]).readme_digest
