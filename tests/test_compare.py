import csv
import json

import pytest
from toys import human_rows, plain_rows, write_jsonl

from semeval_c.experiments import systems

NEWS = plain_rows(12, 1000, domain="news", generator="gpt") + plain_rows(8, 1100, domain="=1+1", generator="[red]")


@pytest.fixture
def compare(cli, tmp_path):
    def run(*arguments, code=0):
        ran = cli(
            "compare",
            write_jsonl(tmp_path / "n.jsonl", NEWS),
            *arguments,
            "--out",
            tmp_path / "out",
            code=code,
        )
        rows = json.loads((tmp_path / "out" / "results.json").read_text()) if code == 0 else []
        return ran, {(row["system"], row["domain"]): row for row in rows}

    return run


def test_models_files_and_baselines_are_measured_by_domain(compare, light, robust, plain_file, tmp_path):
    off = write_jsonl(tmp_path / "baseline.jsonl", [{"id": row["id"], "label": row["label"] + 7} for row in NEWS])
    people = write_jsonl(tmp_path / "people.jsonl", human_rows(10, 2000))
    ran, results = compare(
        plain_file, people, "--model", light, "--model", robust, "--pred", off, "--pool", "news,=1+1"
    )
    assert (results["baseline", "news"]["mae"], results["baseline", "news"]["within_5"]) == (7, 0)
    assert ("baseline", "plain") not in results
    ours = results["light", "news"]
    assert ours["difference"]["mean"] == pytest.approx(ours["mae"] - 7)
    assert ours["by_generator"]["gpt"]["n"] == 12
    assert results["light", "news + =1+1"]["n"] == 20
    middle = sum(abs(len(row["text"].split()) // 2 - row["label"]) for row in NEWS[:12]) / 12
    assert results["middle word", "news"]["mae"] == pytest.approx(middle)
    assert (results["light", "plain"]["trained_on"], ours["trained_on"]) == (True, False)
    assert results["robust", "people (all human)"]["machine_found"] <= 0.1
    assert "flatter" in ran.out
    assert "[red]" in ran.out
    with (tmp_path / "out" / "by-domain.csv").open() as stream:
        assert "'=1+1" in {row[0] for row in csv.reader(stream)}


def test_held_out_and_limit(compare, light, plain_file):
    _, results = compare(plain_file, "--model", light, "--held-out")
    assert (results["light", "plain"]["n"], results["light", "news"]["n"]) == (24, 12)
    assert compare(plain_file, "--model", light, "--limit", 30)[1]["light", "plain"]["n"] == 30


def test_the_dev_file_is_never_sampled(compare, light, plain_file, tmp_path):
    (dev := tmp_path / "subtaskC_dev.jsonl").write_bytes(plain_file.read_bytes())
    assert compare(dev, "--model", light, "--limit", 30)[1]["light", "subtaskC_dev"]["n"] == 160


def test_predictions_are_cached(compare, light, monkeypatch):
    _, first = compare("--model", light)
    monkeypatch.setattr(systems, "load_model", None)
    assert compare("--model", light)[1] == first


def test_a_prediction_file_must_cover_a_whole_file(compare, tmp_path):
    part = write_jsonl(tmp_path / "part.jsonl", [{"id": row["id"], "label": 1} for row in NEWS[1:]])
    assert "missing 1 of the 20" in compare("--pred", part, code=1)[0].err
    assert not (tmp_path / "out").exists()


def test_systems_of_one_name_stay_apart(compare, tmp_path):
    paths = [write_jsonl(tmp_path / folder / "run.jsonl", NEWS) for folder in "ab"]
    _, results = compare("--pred", paths[0], "--pred", paths[1])
    assert all((str(path), "news") in results for path in paths)


def test_a_folder_is_searched_for_texts_and_predictions(cli, tmp_path):
    write_jsonl(tmp_path / "data" / "subtaskC_train.jsonl", plain_rows(20))
    write_jsonl(tmp_path / "data" / "more" / "news.jsonl", NEWS)
    write_jsonl(tmp_path / "data" / "theirs.jsonl", [{"id": row["id"], "label": 3} for row in NEWS])
    write_jsonl(tmp_path / "data" / "subtaskC.jsonl", [{"id": 1, "text": "no label"}])
    options = (
        "--data",
        tmp_path / "data",
        "--model",
        "light",
        "--runs",
        tmp_path / "runs",
        "--out",
        tmp_path / "out",
    )
    cli("compare-folder", *options)
    rows = json.loads((tmp_path / "out" / "results.json").read_text())
    assert {row["system"] for row in rows if row["domain"] == "news"} >= {"light", "theirs", "middle word"}
    assert "up to date" in cli("compare-folder", *options).err
