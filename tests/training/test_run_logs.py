"""Each epoch's loss and validation error: in the model's folder, and in an experiment tracker."""

import csv
import shutil
import sys
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from matplotlib.image import imread
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toys import TRAIN, flags, toy_settings

import semeval_c
from semeval_c.files.records import RECORD_NAME
from semeval_c.files.writing import checksums
from semeval_c.models.nn import loop, model
from semeval_c.models.run_log import trackers
from semeval_c.models.run_log.files import LOG_CSV, LOG_FILES, LOG_PLOT
from semeval_c.models.storage import read_config


@pytest.fixture
def train(cli, plain_file, tmp_path):
    """Trains a small `light` for three epochs, and gives its folder."""

    def run(name="m", *options, code=0, **changes):
        settings = {"epochs": 3, "phrase_buckets": 1009, "buckets": 256, "width": 8, "layers": 2}
        settings |= {"character_epochs": 0} | changes
        cli("train", "light", "--train", plain_file, "--out", tmp_path / name, *options, *flags(settings), code=code)
        return tmp_path / name

    return run


def logged(folder):
    with (folder / LOG_CSV).open(newline="") as stream:
        return list(csv.DictReader(stream))


def column(folder, name):
    return [float(row[name]) for row in logged(folder)]


def scalars(run, tag):
    return {event.step: event.value for event in EventAccumulator(str(run)).Reload().Scalars(tag)}


def test_the_folder_has_each_epochs_loss_and_error_and_their_plot(train):
    folder = train(networks=2)
    training, losses = read_config(folder).training, column(folder, "training_loss")
    assert column(folder, "epoch") == [1, 2, 3]
    assert losses[0] > losses[-1] > 0
    kept = column(folder, "kept").index(1)
    assert kept + 1 == training["best_epoch"]
    assert column(folder, "validation_error")[kept] == pytest.approx(training["held_out_error"], abs=1e-6)
    assert logged(folder)[0]["validation_measure"] == "ranked probability score in words"
    assert imread(folder / LOG_PLOT).std() > 0


def test_validating_only_for_the_log_keeps_the_last_epoch_and_changes_no_weight(train, monkeypatch):
    errors = iter([1.0, 2.0, 3.0])
    monkeypatch.setattr("semeval_c.models.nn.validation.boundary_error", lambda *_: next(errors))
    validated = train("validated", judged=0, patience=1)
    assert (column(validated, "validation_error"), column(validated, "kept")) == ([1, 2, 3], [0, 0, 1])
    assert column(validated, "validation_texts") == [10] * 3
    monkeypatch.setattr(model.NeuralModel, "_validation", lambda *_: None)
    assert read_config(train("plain", judged=0, patience=1)).files == read_config(validated).files


def test_with_no_held_out_texts_the_error_is_empty(train):
    assert [row["validation_error"] for row in logged(train(held_out=0))] == [""] * 3


def test_an_ensemble_logs_each_member_that_has_epochs(cli, train, plain_file, tmp_path):
    member = train()
    members = f"members=ratio,{member},{member}"
    cli("train", "ensemble", "--train", plain_file, "--out", tmp_path / "all", "--set", members)
    assert [row["model"] for row in logged(tmp_path / "all")] == ["1-light"] * 3 + ["2-light"] * 3
    assert column(tmp_path / "all", "training_loss") == column(member, "training_loss") * 2


def test_the_model_opens_without_its_log_and_an_edited_log_is_not_replaced(train):
    folder = train(epochs=1)
    (folder / RECORD_NAME).unlink()  # As in a copy that left the hidden files behind.
    train(epochs=2)
    (folder / LOG_PLOT).unlink()
    (folder / LOG_CSV).write_text("my notes")
    assert semeval_c.load(folder).predict("well okay delve")
    train(epochs=1, code=2)
    assert (folder / LOG_CSV).read_text() == "my notes"


def test_a_model_with_no_epochs_leaves_no_earlier_log_behind(cli, train):
    folder = train(epochs=1)
    ran = cli("train", "ratio", "--train", TRAIN, "--out", folder, "--force", "--set", "report_to=tensorboard")
    assert "ratio has no epochs" in ran.err
    assert not any((folder / name).exists() for name in LOG_FILES)


def test_tensorboard_gets_every_epoch_of_a_resumed_run_and_the_folder_is_the_same(train, tmp_path, monkeypatch, cache):
    unbroken, train_epoch = train("unbroken"), loop.Trainer._train_epoch

    def interrupted(trainer, sampler):
        if trainer.history.epochs == 1:
            raise KeyboardInterrupt
        return train_epoch(trainer, sampler)

    with monkeypatch.context() as patch:
        patch.setattr(loop.Trainer, "_train_epoch", interrupted)
        train(report_to="tensorboard", code=130)
    [first_run] = (tmp_path / "m-logs").iterdir()
    assert list(scalars(first_run, "training_loss")) == [1]
    shutil.rmtree(first_run)

    folder = train(report_to="tensorboard")
    assert checksums(folder) == checksums(unbroken)
    [run] = (tmp_path / "m-logs").iterdir()
    for tag in ("training_loss", "validation_error"):
        assert scalars(run, tag) == pytest.approx(dict(enumerate(column(folder, tag), 1)))


def test_a_teacher_that_is_trained_on_the_spot_is_a_run_of_its_own(backbones, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = toy_settings("encoder", backbones) | {"teacher": "light", "report_to": "tensorboard"}
    semeval_c.train("encoder", TRAIN, **settings)
    assert sorted(run.name.split("-")[0] for run in (tmp_path / "runs" / "logs").iterdir()) == [
        "char",
        "encoder",
        "light",
    ]


@pytest.mark.parametrize("tracker", ["tensorboard", "wandb", "mlflow"])
def test_a_missing_tracker_is_named_before_training(cli, tracker, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, tracker, None)
    ran = cli("train", "light", "--train", TRAIN, "--out", tmp_path / "m", "--set", f"report_to={tracker}", code=1)
    assert f"pip install {tracker}" in ran.err
    assert "Training" not in ran.err


@pytest.fixture
def stand_in(monkeypatch):
    """Takes the place of both services' packages, under accelerate's real trackers."""
    limits = SimpleNamespace(MAX_PARAM_VAL_LENGTH=500, MAX_PARAMS_TAGS_PER_BATCH=100)
    package = MagicMock(utils=SimpleNamespace(validation=limits))
    for name in ("wandb", "mlflow"):
        monkeypatch.setitem(sys.modules, name, package)
    monkeypatch.setattr(trackers, "find_spec", lambda name: package)
    return package


def test_mlflow_is_given_each_epoch(train, stand_in):
    folder = train(report_to="mlflow")
    calls = stand_in.log_metrics.call_args_list
    assert [(call.kwargs["step"], call.args[0]["training_loss"]) for call in calls] == list(
        enumerate(column(folder, "training_loss"), 1)
    )
    stand_in.end_run.assert_called_once()


def test_a_service_that_fails_half_way_does_not_end_the_training(train, stand_in, tmp_path):
    stand_in.init.return_value.log.side_effect = ConnectionError("no route")
    assert column(train(report_to="wandb"), "epoch") == [1, 2, 3]
    assert stand_in.init.call_args.kwargs["dir"] == str(tmp_path / "m-logs")
    assert stand_in.init.return_value.log.call_count == 3
