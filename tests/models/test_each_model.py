"""What is particular to each model."""

import itertools
import json
import shutil
from random import Random

import numpy as np
import pytest
import torch
from toys import DEV, TRAIN, flags, plain_row, plain_rows, toy_settings, write_jsonl

import semeval_c
from semeval_c import Document, Estimate
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.outputs import ENTERING
from semeval_c.decoding.prediction import decode
from semeval_c.models.base import TrainingData
from semeval_c.models.nn.batching import Example, collate
from semeval_c.models.nn.heads import CrfHead
from semeval_c.models.nn.ngram_counts import count_ngrams
from semeval_c.models.nn.sampler import crop_anywhere, crop_round_switch, splice, with_topic_change
from semeval_c.models.nn.validation import boundary_error, false_negative_rate
from semeval_c.models.registry import create
from semeval_c.models.taggers.sampling_weights import match_strata
from semeval_c.text.augment import flatten


def documents(rows):
    return [Document(row["text"], row["id"], row["label"], {"group": row["group"]}) for row in rows]


def fitted(name, settings, rows):
    model = create(name, settings)
    model.fit(TrainingData(rows))
    return model


def mae(model, rows):
    return np.mean([abs(p.boundary - row["label"]) for p, row in zip(model.predict(rows), rows, strict=True)])


def test_the_trivial_models():
    rows = [Document("a b c d", label=1), Document("a b c d", label=2), Document("a b c d", label=4)]
    assert [p.label for p in fitted("constant", {}, rows).predict(["a", " ".join("a" * 10)])] == [1, 2]
    assert fitted("ratio", {}, rows).predict(" ".join("a" * 10))[0].label == 5
    assert {p.label for p in fitted("random", {}, rows).predict([f"a {n}" for n in range(50)])} == {0, 1, 2}
    passages = [Document("A b. C d. E f.", label=label) for label in (2, 4, 4)]
    assert fitted("majority", {}, passages).predict("Go. No. So. Do.")[0].label == 2


@pytest.mark.parametrize("name", ["light", "char-lstm", "surprisal", "encoder"])
def test_a_model_learns_and_finds_a_boundary_anywhere_in_a_long_text(name, backbones):
    settings = toy_settings(name, backbones) | {"epochs": 8, "learning_rate": 0.003 if name == "encoder" else 0.02}
    model = fitted(name, settings | ({"hidden": 16} if name == "char-lstm" else {}), documents(plain_rows(80)))
    assert mae(model, plain_rows(20, 500)) < 1.5
    assert mae(model, [plain_row(7, human, 1500 - human) for human in (1407, 730, 61)]) < 4


def test_the_character_model_reads_the_layout_of_familiar_texts_only(backbones, tmp_path):
    def marked(number, human, machine):  # Both authors use the same words, and only a line break ends the human part.
        words = plain_row(number, human + machine, 0)["text"].split(" ")
        words[human - 1] += "\n"
        return {"id": number, "text": " ".join(words), "label": human, "group": number}

    rows = [marked(number, 5 + number % 23, 5 + number % 17) for number in range(140)]
    settings = toy_settings("light", backbones) | {"epochs": 3, "character_epochs": 6, "phrase_buckets": 100_003}
    semeval_c.train("light", rows[:120], **settings, held_out=0.25).save(tmp_path / "m")
    model = semeval_c.load(tmp_path / "m")
    assert [log.model for log in model.config.run_logs] == ["light", "char-lstm"]
    assert np.median([abs(p.boundary - p.document.gold) for p in model.predict(rows[120:])]) == 0
    strange = "Zebras quietly juggle; xylophones vex{} 17 jackdaws, and owls hoot."
    with_break, without = model.predict([strange.format("\n"), strange.format("")])
    assert with_break.probabilities == pytest.approx(without.probabilities)

    further = semeval_c.train("light", rows[:120], **settings | {"character_epochs": 1}, start=str(tmp_path / "m"))
    assert further.config.run_logs[1].epochs[0].training_loss < model.config.run_logs[1].epochs[1].training_loss


def test_predict_takes_a_dataset_and_keeps_order_across_buffers(light, tmp_path):
    rows = plain_rows(700, 1000)
    predictions = semeval_c.load(light).predict(semeval_c.read_dataset(write_jsonl(tmp_path / "a.jsonl", rows)))
    assert [prediction.document.id for prediction in predictions] == [row["id"] for row in rows]
    assert np.mean([abs(p.boundary - row["label"]) for p, row in zip(predictions, rows, strict=True)]) < 1


def test_streaming_reads_only_a_bounded_number_of_texts_ahead(light):
    texts = iter(["a b"] * 5000)
    next(semeval_c.load(light).stream(texts))
    assert len(list(texts)) > 4000


def test_layout_leaves_no_trace_in_the_normalized_variant(light):
    row = plain_row(1, 20, 20)
    messy = Document(row["text"].replace(" ", "\r\n", 3).replace(" ", "  ", 4), label=21)
    assert flatten(messy).text == row["text"]
    assert flatten(messy).label == 20
    assert [p.label for p in semeval_c.load(light).predict([messy, flatten(messy)])] == [21, 20]


def test_ngram_counts_leave_a_texts_own_group_out():
    examples = [Example({"phrases": torch.tensor([[1], [2]])}, torch.arange(3), 1)] * 3
    counts, seen = count_ngrams(examples, ["a", "a", "b"], torch.zeros(3, 2))
    assert counts.tolist() == [[0, 0], [2, 0], [0, 2]]
    assert seen[0].inputs["counts"].tolist() == [[[1, 0]], [[0, 1]]]


def test_crops_and_splices_keep_the_label_right():
    rng = Random(0)
    passages = [[(0, 20)], [(5, 20)], [(13, 20)], [], [(0, 4)], [(3, 6), (11, 20)], [(2, 9), (12, 15)]]
    texts = [Document("w " * 19 + "w").rewritten("w " * 19 + "w", spans) for spans in passages]
    examples = [
        Example.of(text, {"by": torch.tensor(text.machine_words).repeat_interleave(2)}, torch.arange(0, 41, 2))
        for text in texts
    ]
    for _ in range(400):
        first, second = rng.choices(examples, k=2)
        joined = (splice(first, second, rng), with_topic_change(first, second, rng))
        for made in (*joined, crop_round_switch(first, rng, 2, 9), crop_anywhere(first, rng, 2, 9)):
            assert made.inputs["by"].tolist() == made.over_units(made.machine_words).tolist()
            assert made.word_offsets[made.label] == [*made.inputs["by"].tolist(), True].index(True)
            assert made.word_offsets[-1] == made.length


def test_a_joint_puts_two_texts_human_words_before_the_whole_machine_part():
    first, other = (Example({"ids": torch.arange(30) + start}, torch.arange(31), 20) for start in (0, 100))
    for seed in range(20):
        made = with_topic_change(first, other, Random(seed))
        ids = made.inputs["ids"].tolist()
        assert 100 <= ids[0] < 120
        assert ids[made.label - 1 :] == list(range(19, 30))
        assert made.real_joint


def test_surprisal_trusts_its_ngram_counts_only_on_the_kind_of_text_that_it_trained_on(backbones, tmp_path):
    settings = toy_settings("surprisal", backbones) | {"phrase_buckets": 100_003}  # In a full table all look known.
    semeval_c.train("surprisal", plain_rows(40), **settings).save(tmp_path / "m")
    model = semeval_c.load(tmp_path / "m")
    texts = [plain_row(99, 30, 30)["text"], "Zwölf Boxkämpfer jagen Viktor."]
    before = model.predict(texts)
    model.network.members[0].tallies.counts.mul_(torch.tensor([9, 1], dtype=torch.int16))
    same = [np.allclose(a.probabilities, b.probabilities) for a, b in zip(before, model.predict(texts), strict=True)]
    assert same == [False, True]


@pytest.mark.spacy
def test_the_sentence_model_answers_with_a_middle_word():
    model = fitted("sentence-lstm", {"epochs": 1}, list(semeval_c.read_documents(TRAIN)))
    for prediction in model.predict(semeval_c.read_documents(DEV)):
        start, end = prediction.document.sentence_spans[prediction.likeliest_sentence]
        assert prediction.boundary == (start + end - 1) // 2


def test_the_paper_preset_trains_the_published_network_with_plain_adam(monkeypatch):
    steps, step = [], torch.optim.AdamW.step

    def record_step(optimizer):
        steps.extend((group["lr"], group["weight_decay"]) for group in optimizer.param_groups)
        return step(optimizer)

    monkeypatch.setattr(torch.optim.AdamW, "step", record_step)
    model = fitted("char-lstm", {"preset": "paper", "epochs": 2}, rows := documents(plain_rows(16)))
    # Two batches of 8 in each epoch, at a level rate, on whole texts and no others.
    assert steps == [(1e-5, 0)] * 4
    assert model.config.training["words_seen"] == 2 * sum(len(row.text) for row in rows)
    [network] = model.network.members
    assert [(lstm.input_size, lstm.hidden_size) for lstm in network.lstm.forwards] == [(8, 16)]


def test_homoglyphs_do_not_reach_the_character_model():
    model = fitted("char-lstm", {"epochs": 1}, documents(plain_rows(4)))
    plain, disguised = model.predict(["pretty sure  we foster", "pr\u0435tty su\u200bre  we f\u043ester"])
    assert disguised.probabilities.tolist() == plain.probabilities.tolist()


def test_the_character_vocabulary_can_come_from_other_files(tmp_path):
    other = write_jsonl(tmp_path / "subtaskA.jsonl", [{"text": "ßß", "label": 1}])
    model = fitted("char-lstm", {"epochs": 1, "vocabulary": str(other)}, documents(plain_rows(4)))
    assert ord("ß") in model.network.members[0].characters
    assert model.config.other_files[0].name == "subtaskA.jsonl"


def test_the_baseline_says_how_many_texts_it_cut(backbones, caplog):
    assert create("baseline").config.settings["backbone"] == "allenai/longformer-base-4096"
    model = fitted("baseline", toy_settings("baseline", backbones), documents(plain_rows(4)))
    caplog.clear()
    model.predict(["short", "long " * 200])
    assert "1 of 2 texts are cut at 62 tokens" in caplog.text


def test_the_baseline_answers_with_the_first_word_tagged_machine(backbones):
    model = fitted("baseline", toy_settings("baseline", backbones), documents(plain_rows(4)))
    log_odds = np.array([-1, 0.1, -5, 9])
    assert model.to_estimate(Document("a b c d"), -np.append(0, log_odds.cumsum()), log_odds, None).label == 1


def test_an_ensemble_weighs_saved_members_on_texts_that_none_trained_on(cli, light, plain_file, tmp_path):
    cli("train", "ensemble", "--train", plain_file, "--out", tmp_path, "--set", f"members={light},constant")
    model = semeval_c.load(tmp_path)
    assert model.weights.sum() > 1  # Both are too unsure on these texts.
    assert mae(model, plain_rows(20, 500)) < 1


def test_an_open_member_moves_an_ensemble_to_the_open_track(light, caplog):
    assert semeval_c.train("ensemble", TRAIN, members=f"{light},constant", track="official").config.track == "open"
    assert "open track" in caplog.text


def test_the_robust_model_tells_whether_on_a_left_out_topic(robust):
    model = semeval_c.load(robust)
    assert (model.config.calibration.human_texts, model.config.training["rows"]) == (60, 176)
    mixed, human = ([plain_row(n, 45 - machine, machine) for n in range(900, 940)] for machine in (20, 0))
    assert np.mean([p.machine_found for p in model.predict(mixed)]) > 0.9
    assert np.mean([p.machine_found for p in model.predict(human)]) < 0.1


def test_the_folder_records_what_the_model_saw(cli, tmp_path):
    cli("train", "light", "--train", TRAIN, "--dev", DEV, "--out", tmp_path, "--seed", 3, "--set", "epochs=1")
    config = json.loads((tmp_path / "config.json").read_text())
    assert (config["seed"], config["track"], config["settings"]["epochs"]) == (3, "open", 1)
    assert (config["train_files"][0]["rows"], config["dev_file"]["name"]) == (24, DEV.name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["lihgt"], "unknown model"),
        (["light", "--set", "epoch=1"], "unknown setting 'epoch'"),
        (["light", "--set", "epochs=0"], "epochs: Input should be greater than 0"),
        (["light", "--set", "epochs"], "key=value"),
        (["light", "--set", "preset=huge"], "unknown preset"),
        (["light", "--device", "abacus"], "not available"),
        (["robust", "--set", "left_out=typo"], "no training text's domain or topic"),
    ],
)
def test_a_bad_call_is_named(cli, tmp_path, arguments, message):
    assert message in cli("train", *arguments, "--train", TRAIN, "--out", tmp_path / "m", code=2).err


def test_saving_never_replaces_a_folder_of_other_things(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    assert "thesis.txt" in cli("train", "constant", "--train", TRAIN, "--out", tmp_path, code=2).err
    assert (tmp_path / "thesis.txt").read_text() == "mine"


def test_a_folder_from_a_newer_format_says_so(tmp_path):
    (tmp_path / "config.json").write_text('{"format_version": 99}')
    with pytest.raises(semeval_c.SemevalError, match="newer format 99"):
        semeval_c.load(tmp_path)


def test_a_fine_tuned_model_opens_without_its_backbone(cli, backbones, tmp_path):
    copy = shutil.copytree(backbones["encoder"], tmp_path / "backbone")
    settings = toy_settings("encoder", backbones) | {"backbone": copy}
    cli("train", "encoder", "--train", TRAIN, "--out", tmp_path / "m", *flags(settings))
    [before] = semeval_c.load(tmp_path / "m").predict("well i delve notably")
    shutil.rmtree(copy)
    [after] = semeval_c.load(tmp_path / "m").predict("well i delve notably")
    assert after.probabilities == pytest.approx(before.probabilities)


def test_the_baseline_with_windows_reads_a_long_text_to_its_end(backbones):
    settings = toy_settings("baseline", backbones) | {"backbone": backbones["encoder"], "windows": True}
    settings |= {"epochs": 12, "learning_rate": 0.003, "batch_size": 8, "texts_at_once": 0}
    model = fitted("baseline", settings, documents(plain_rows(80)))
    boundaries = [300, 301, 317, 95]
    predictions = model.predict([plain_row(1, human, 30) for human in boundaries])
    assert [prediction.label for prediction in predictions] == pytest.approx(boundaries, abs=1)


@pytest.mark.parametrize(("first_tag", "label"), [(True, 1), (False, 6)])
def test_the_baseline_may_pass_over_a_stray_tag(backbones, first_tag, label):
    settings = toy_settings("baseline", backbones) | {"first_tag": first_tag}
    model, document = create("baseline", settings), Document(" ".join(["a"] * 9))
    odds = np.array([-9, 1, -9, -9, -9, -9, 9, 9, 9.0])[model._tokenize(document)[1]]
    estimate = model.to_estimate(document, -np.append(0, odds.cumsum()), odds, None)
    assert decode(document, estimate, Calibration()).label == label


def chain_batch(*examples):
    outputs = torch.randn(len(examples), 16, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    return outputs, CrfHead(4, 0, 0, adaptive=False).crf_loss(outputs, collate(examples, torch.device("cpu")))


def words_example(count, label, **more):
    return Example({"ids": torch.zeros(count)}, torch.arange(count + 1), label, **more)


def test_the_chains_loss_is_that_of_the_right_path_among_all_paths():
    outputs, losses = chain_batch(words_example(5, 1, later_switches=(3,)), words_example(7, 7))
    for rows, loss, right in zip(outputs.tolist(), losses.tolist(), [(0, 1, 1, 0, 0), (0,) * 7], strict=True):
        scores = {
            path: sum(
                row[0] / 6 * now + row[2] * (now > before) + row[3] * (now < before)
                for row, before, now in zip(rows, (0, *path), path, strict=False)
            )
            for path in itertools.product((0, 1), repeat=len(right))
        }
        assert loss == pytest.approx(np.logaddexp.reduce(list(scores.values())) - scores[right], abs=1e-4)


def test_a_glued_joint_teaches_no_opening_unless_both_sides_are_human():
    glued = (words_example(6, label, real_joint=False) for label in (3, 6))
    outputs, losses = chain_batch(words_example(6, 3), *glued)
    losses.sum().backward()
    assert (outputs.grad[:, 3, ENTERING] != 0).tolist() == [True, False, True]
    assert outputs.grad[1, 3, 0] < 0


def test_matched_draws_leave_the_first_person_no_sign_of_the_author():
    personal, impersonal = "I went to my school", "Schools matter to every town"
    texts = [(personal, 5)] * 9 + [(impersonal, 5)] * 3 + [(personal, 0)] * 2 + [(impersonal, 0)] * 10
    weights = np.array(match_strata([Document(text, label=label) for text, label in texts], [1.0] * len(texts)))
    assert weights[:9].sum() / weights[:12].sum() == pytest.approx(weights[12:14].sum() / weights[12:].sum())


def test_the_false_negative_rate_ranks_texts_and_ignores_the_level():
    texts = [Document("a", label=label) for label in [1] * 10 + [0] * 4]
    chances = [0.2 + n / 100 for n in range(10)] + [0.01, 0.1, 0.19, 0.9]
    assert false_negative_rate(texts, [Estimate(np.array([1 - chance, chance])) for chance in chances]) == 0.25


def test_training_keeps_the_epoch_with_the_least_held_out_error(monkeypatch):
    told, errors, held_out = iter([3.0, 1.0, 2.0]), [], documents(plain_rows(8, 500))

    def judge(texts, estimates):
        errors.append(boundary_error(texts, estimates))
        return next(told)

    monkeypatch.setattr("semeval_c.models.nn.validation.boundary_error", judge)
    model = create("light", {"epochs": 3, "learning_rate": 3e-4, "phrase_buckets": 1009, "character_epochs": 0})
    model.fit(TrainingData(documents(plain_rows(30)), held_out))
    words, curve = zip(*model.config.training["curve"], strict=True)
    assert (model.config.training["best_epoch"], curve, list(words)) == (2, (3, 1, 2), sorted(set(words)))
    kept = pytest.approx(boundary_error(held_out, model.estimate(held_out)))
    assert [error == kept for error in errors] == [False, True, False]
