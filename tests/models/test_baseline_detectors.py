"""The field's own detectors: their arithmetic, and that they are models like any other."""

import json
import shutil
from math import asinh, exp, log, sqrt
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from toys import DEV, TRAIN, flags, read_jsonl, toy_settings, write_jsonl

import semeval_c
from semeval_c.errors import UsageError
from semeval_c.files.writing import checksums
from semeval_c.models.baseline_detectors.base import estimate_of
from semeval_c.models.baseline_detectors.classifier import log_odds, machine_classes
from semeval_c.models.baseline_detectors.token_scores import TokenScores, token_scores
from semeval_c.models.baseline_detectors.zero_shot import Binoculars, FastDetectGPT, LogRank
from semeval_c.text.document import Document
from semeval_c.text.subwords import tokenize

ZERO_SHOT = ("log-rank", "fast-detectgpt", "binoculars")
SHORT = "well i dunno maybe delve notably robust"
WORDS = " ".join(row["text"] for row in read_jsonl(TRAIN)).split()
LONG = " ".join(WORDS[:120])

# Two positions and three tokens. First the likeliest token comes, and then the second likeliest.
P = [[1 / 2, 1 / 4, 1 / 4], [1 / 8, 1 / 4, 5 / 8]]
Q = [[1 / 4, 1 / 4, 1 / 2], [1 / 2, 1 / 2, 1e-30]]
CAME = [0, 1]


def small_case(q):
    # Logits are log probabilities up to a constant.
    return TokenScores(*token_scores(torch.tensor(P).log() + 7, torch.tensor(q), torch.tensor(CAME)).numpy().T)


def test_log_rank_by_hand():
    assert LogRank.formula(small_case(P))[0] == pytest.approx((log(1) + log(2)) / 2)


def test_fast_detectgpt_by_hand():
    # In bits. First log p is -1, -2, -2, and under q its mean is -1/4 - 2/4 - 2/2 = -7/4 and its variance 3/16.
    # Then q draws -3 or -2 evenly: the mean is -5/2 and the variance 1/4. The tokens that came have -1 and -2.
    score, evidence = FastDetectGPT.formula(small_case(Q))
    assert score == pytest.approx(((-1 + 7 / 4) + (-2 + 5 / 2)) / sqrt(3 / 16 + 1 / 4), rel=1e-5)
    assert evidence / log(2) == pytest.approx([3 / 4, 1 / 2], rel=1e-5)


def test_binoculars_by_hand():
    # In bits, the surprisals are 1 and 2, and the cross-entropies 7/4 and 5/2.
    assert Binoculars.formula(small_case(Q))[0] == pytest.approx(((1 + 2) / 2) / ((7 / 4 + 5 / 2) / 2), rel=1e-5)


def test_a_classifiers_log_odds_by_hand():
    logits = torch.tensor([[0.2, 0.5, 0.3]]).log() + 3
    assert log_odds(logits, [1, 2]).item() == pytest.approx(log((0.5 + 0.3) / 0.2), rel=1e-5)
    assert log_odds(torch.tensor([[1.5]]), [0]).item() == 1.5


def changed(source, folder, **config):
    shutil.copytree(source, folder)
    (folder / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text()) | config))
    return str(folder)


@pytest.fixture(scope="module")
def twin(backbones, tmp_path_factory):
    """Another model with the toy's tokenizer, whose vocabulary is padded as GPT-J's is."""
    folder = shutil.copytree(backbones["causal"], tmp_path_factory.mktemp("twin") / "twin")
    config = transformers.AutoConfig.from_pretrained(folder)
    config.update({"vocab_size": config.vocab_size + 8, "initializer_range": 0.5})
    torch.manual_seed(1)
    transformers.GPT2LMHeadModel(config).save_pretrained(folder)
    return str(folder)


def ids_of(model, text):
    return tokenize(model.backbones[0].plain_tokenizer, [Document(text)], "normalized")[0]


@torch.no_grad()
def next_token(folder, ids, width):
    """The log probabilities of each of `ids` and of its alternatives, straight from transformers."""
    logits = transformers.AutoModelForCausalLM.from_pretrained(folder)(torch.tensor([[0, *ids[:-1]]])).logits
    return logits[0, :, :width].double().log_softmax(1).numpy()


def test_a_pair_scores_with_one_model_and_expects_with_the_other(backbones, twin):
    pair = {"scorer": twin, "reference": backbones["causal"]}
    curvature, binoculars = (semeval_c.load(name, **pair, threshold=0) for name in ZERO_SHOT[1:])
    ids, width = ids_of(curvature, SHORT).ids.tolist(), curvature.backbones[1].config.vocab_size
    log_p, q = next_token(twin, ids, width), np.exp(next_token(backbones["causal"], ids, width))
    came, mean = log_p[range(len(ids)), ids], (q * log_p).sum(1)
    expected = (came - mean).sum() / sqrt(((q * log_p**2).sum(1) - mean**2).sum())
    assert curvature.predict(SHORT)[0].p_all_human == pytest.approx(1 / (1 + exp(asinh(expected))), rel=1e-4)
    assert binoculars.predict(SHORT)[0].estimate.score == pytest.approx(asinh(came.mean() / mean.mean() / -0.05))


def test_a_long_text_is_read_whole_a_window_at_a_time(twin):
    model = semeval_c.load("log-rank", scorer=twin, window=17)
    tokens, seen = ids_of(model, LONG * 9), []
    model.token_scorer.networks[0].register_forward_hook(lambda _, __, out: seen.append(out.logits.shape[:2].numel()))
    [scores], ids = model.token_scorer.score([tokens]), tokens.ids.tolist()
    assert len(scores.log_p) == len(ids) > 2 * max(seen)
    # The first window holds tokens 0 to 15. The second begins with four of them, and gives 16 to 27.
    second = next_token(twin, ids[12:28], None)[range(16), ids[12:28]]
    assert scores.log_p[16:28] == pytest.approx(second[4:], abs=1e-4)


def test_a_machines_text_is_the_one_that_the_scorer_expects(twin):
    network = transformers.AutoModelForCausalLM.from_pretrained(twin)
    ids = network.generate(torch.tensor([[0]]), min_new_tokens=30, max_new_tokens=30, do_sample=False)[0, 1:]
    for name in ZERO_SHOT:
        model = semeval_c.load(name, scorer=twin, **{"reference": twin} if name == "binoculars" else {})
        human = ids_of(model, SHORT)
        machine = type(human)(ids.numpy(), human.word_offsets, human.ends, "")
        (low, unlikely), (high, likely) = model.score_texts([human, machine])
        assert low < 0 < high, name
        assert name == "binoculars" or unlikely.mean() < likely.mean()


def test_the_boundary_is_where_the_evidence_rises_and_extreme_scores_keep_their_order(backbones):
    tokens = ids_of(semeval_c.load("log-rank", scorer=backbones["causal"]), LONG)
    evidence = 3.0 * (np.arange(len(tokens.ids)) >= tokens.word_offsets[70]) - 100
    assert estimate_of(tokens, 1, evidence).probabilities[:-1].argmax() == 70
    chances = [estimate_of(tokens, score, evidence).probabilities[-1] for score in (-900, -800, 0, 800, 900)]
    assert 1 > chances[0] > chances[1] > chances[2] > chances[3] > chances[4] > 0


def test_a_pair_with_different_vocabularies_is_refused(backbones, tmp_path):
    other = changed(backbones["causal"], tmp_path / "other")
    description = json.loads((path := Path(other, "tokenizer.json")).read_text())
    vocabulary = description["model"]["vocab"]
    vocabulary["a"], vocabulary["b"] = vocabulary["b"], vocabulary["a"]
    path.write_text(json.dumps(description))
    with pytest.raises(UsageError, match="different vocabularies"):
        semeval_c.load("binoculars", scorer=backbones["causal"], reference=other)


def test_a_model_of_the_wrong_kind_is_refused(backbones):
    with pytest.raises(UsageError, match="not a causal language model"):
        semeval_c.load("log-rank", scorer=backbones["encoder"])
    with pytest.raises(UsageError, match="not a text classifier"):
        semeval_c.load("classifier", backbone=backbones["encoder"])


@pytest.mark.parametrize(
    ("labels", "asked", "expected"),
    [
        (["Fake", "Real"], "", [0]),
        (["Human", "ChatGPT"], "", [1]),
        (["human-generated", "machine-generated"], "", [1]),
        (["AI"], "", [0]),
        (["LABEL_0", "LABEL_1"], "LABEL_1", [1]),
        (["human", "polished", "ai"], "1, ai", [1, 2]),
        *((labels, "", "--set machine=CLASS") for labels in (["LABEL_0", "LABEL_1"], ["not AI", "AI"], ["human"])),
        (["NEGATIVE", "POSITIVE"], "", r"0 \(NEGATIVE\), 1 \(POSITIVE\)"),
        (["Fake", "Real"], "2", "has no class '2'"),
        (["Fake", "Real"], "0,1", "every class"),
    ],
)
def test_the_machines_class_is_read_or_asked_for(labels, asked, expected):
    if isinstance(expected, list):
        assert machine_classes(dict(enumerate(labels)), asked, "it") == expected
    else:
        with pytest.raises(UsageError, match=expected):
            machine_classes(dict(enumerate(labels)), asked, "it")


@torch.no_grad()
def test_a_classifier_gives_its_own_score_and_the_mean_over_a_long_texts_parts(backbones):
    network = transformers.AutoModelForSequenceClassification.from_pretrained(backbones["classifier"])
    model = semeval_c.load(backbones["classifier"])
    for text in (SHORT, LONG):
        ids = ids_of(model, text).ids
        parts = np.array_split(ids, -(-len(ids) // 62))
        odds = [network(torch.tensor([[0, *part, 2]])).logits[0].diff().item() for part in parts]
        assert (len(parts) > 1) == (text == LONG)
        assert model.predict(text)[0].estimate.score == pytest.approx(asinh(np.mean(odds)), abs=1e-4)
    turned = semeval_c.load(backbones["classifier"], machine="Human").predict(LONG)[0]
    assert turned.estimate.score == pytest.approx(-asinh(np.mean(odds)), abs=1e-4)


def test_a_classifier_opens_by_its_hub_id(hub, backbones):
    hub.folder = Path(backbones["classifier"])
    model = semeval_c.load("user/name")
    assert model.predict(LONG) == semeval_c.load(backbones["classifier"]).predict(LONG)
    assert [backbone.id for backbone in model.config.backbones] == [model.name] == ["user/name"]


def test_a_classifiers_own_code_is_never_run(backbones, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: "y")
    folder = changed(backbones["classifier"], tmp_path / "own", model_type="own", auto_map={"AutoConfig": "own.Own"})
    Path(folder, "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    assert "custom code" in cli("predict", DEV, "--model", folder, "--out", tmp_path / "p", code=1).err
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def essays(tmp_path):
    rows = [{"id": n, "text": " ".join(WORDS[20 * n : 20 * n + 120])} for n in range(12)]
    return write_jsonl(tmp_path / "essays.jsonl", rows)


@pytest.mark.parametrize("name", ["fast-detectgpt", "classifier"])
def test_a_rival_gives_no_verdict_until_it_is_calibrated(name, backbones, cli, essays, tmp_path):
    options = [backbones[name]] if name == "classifier" else [name, *flags(toy_settings(name, backbones))]
    (essay := tmp_path / "essay.txt").write_text(LONG)
    before = cli("detect", essay, "--json", "--model", *options).json
    assert (before["verdict"], before["false_alarm_rate"]) == ("undecided", None)
    assert any("never checked on all-human texts" in warning for warning in before["warnings"])
    cli("calibrate", essays, "--rate", 0.2, "--out", tmp_path / "own", "--model", *options)
    after = cli("detect", essay, "--json", "--model", tmp_path / "own").json
    assert after["verdict"] != "undecided"
    assert after["false_alarm_rate"] <= 0.2
    assert after["p_all_human"] == before["p_all_human"]
    assert name == "classifier" or all(backbones["causal"] in answer["model"] for answer in (before, after))


def test_nothing_is_written_over_a_classifier(backbones, cli, essays, tmp_path):
    before = checksums(Path(folder := changed(backbones["classifier"], tmp_path / "theirs")))
    cli("false-alarms", essays, "--model", folder, "--record", "ours", code=1)
    cli("calibrate", essays, "--rate", 0.2, "--model", folder, "--out", folder, code=2)
    cli("predict", DEV, "--model", folder, "--out", Path(folder, "config.json"), code=2)
    assert checksums(Path(folder)) == before


def test_compare_names_each_scorer_and_keeps_their_answers_apart(backbones, twin, cli, tmp_path):
    def compared(scorer):
        models = ["--model", "log-rank", "--model", backbones["classifier"]]
        cli("compare", DEV, *models, "--set", f"log-rank:scorer={scorer}", "--out", tmp_path)
        assert scorer in (tmp_path / "report.html").read_text()
        return {row["system"]: row["mae"] for row in json.loads((tmp_path / "results.json").read_text())}

    first, second = compared(backbones["causal"]), compared(twin)
    assert first["log-rank"] != second["log-rank"]
    assert first[backbones["classifier"]] == second[backbones["classifier"]]
