from statistics import fmean, stdev

import pytest
from toys import flags, plain_rows, read_jsonl, write_jsonl

from semeval_c import read_documents
from semeval_c.evaluation.ablation import cross_validation
from semeval_c.files.jsonl import to_row
from semeval_c.files.splits import fold_numbers

ROWS = [row | {"group": row["id"] // 2} for row in plain_rows(24)]
SMALL = {"epochs": 2, "character_epochs": 0, "width": 8, "layers": 2, "buckets": 256, "phrase_buckets": 1009}


@pytest.fixture
def run(cli, cache, tmp_path):
    path = write_jsonl(tmp_path / "train.jsonl", ROWS)
    return lambda *arguments, code=0: cli("cross-validate", *arguments, "--train", path, "--folds", 2, code=code)


def test_a_run_is_what_train_and_predict_give_on_each_fold(run, cli, tmp_path):
    ran = run("light", "--seeds", 2, *flags(SMALL), "--json")
    errors, documents = [], list(read_documents(tmp_path / "train.jsonl"))
    halves = [[d for d, n in zip(documents, fold_numbers(documents, 2), strict=True) if n == own] for own in (0, 1)]
    for fold in (halves, halves[::-1]):
        train, test = (write_jsonl(tmp_path / str(n), map(to_row, side)) for n, side in enumerate(fold))
        cli("train", "light", "--train", train, "--out", tmp_path / "m", "--seed", 1, *flags(SMALL))
        cli("predict", test, "--model", tmp_path / "m", "--out", tmp_path / "p")
        errors += [abs(p["label"] - d.label) for p, d in zip(read_jsonl(tmp_path / "p"), fold[1], strict=True)]
    [result] = ran.json
    assert result["mae_by_run"][1] == pytest.approx(fmean(errors))
    assert (result["mae"], result["mae_sd"]) == (fmean(result["mae_by_run"]), stdev(result["mae_by_run"]))
    assert (result["n"], result["settings"]["width"]) == (24, 8)
    assert "Epoch" not in ran.err


def test_versus_changes_the_first_setting_or_names_another_model(run):
    versus = ("--versus", "held_out=0.5", "--versus", "model=random")
    first, same, other = run("ratio", "--set", "held_out=0.5", *versus, "--by", "length", "--json").json
    assert (first["mae_sd"], same["difference"]["mean"], same["difference"]["p_value"]) == (0, 0, 1)
    assert (other["system"], other["settings"]["held_out"], other["runs"]) == ("random", 0, 3)
    assert other["difference"]["mean"] == pytest.approx(other["mae"] - first["mae"])
    assert list(other["by"]) == ["0 to 99 words"]


def test_an_interrupted_run_resumes(run, monkeypatch):
    trainings, real = [], cross_validation.train_on

    def train_on(model, *arguments, **options):
        trainings.append(model.config.seed)
        if len(trainings) == 4:
            raise KeyboardInterrupt
        return real(model, *arguments, **options)

    monkeypatch.setattr(cross_validation, "train_on", train_on)
    run("random", code=130)
    assert "±" in run("random").out
    assert "\\toprule" in run("random", "--format", "latex").out
    assert trainings == [0, 0, 1, 1, 1, 2, 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--versus", "typo=1"), "unknown setting 'typo'"),
        (("--versus", ""), "must change something"),
        (("--versus", "a='b"), "No closing quotation"),
        (("--by", "typo"), "no gold row has that field"),
        (("--json", "--format", "csv"), "choose one"),
    ],
)
def test_a_bad_call_is_refused_before_any_training(run, monkeypatch, options, message):
    monkeypatch.setattr(cross_validation, "train_on", None)
    assert message in run("ratio", *options, code=2).err


def test_too_few_groups_for_the_folds(cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", ROWS[:4])
    assert "5 folds need as many groups" in cli("cross-validate", "ratio", "--train", path, code=1).err


def test_an_edited_plugin_is_not_answered_from_the_cache(run, plugin):
    for word in (1, 3):
        [result] = run("fixed", *plugin(word), "--seeds", 1, "--json").json
        assert result["mae"] == pytest.approx(fmean(row["label"] - word for row in ROWS))
