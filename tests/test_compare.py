import csv
import json
from statistics import fmean

import pytest
from toys import human_rows, plain_row, plain_rows, write_jsonl

from semeval_c.evaluation.comparing import comparison, survey, systems

FORMATS = ("table", "markdown", "latex", "csv")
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
        plain_file, people, "--no-held-out", "--model", light, "--model", robust, "--pred", off, "--pool", "news,=1+1"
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
    _, results = compare(plain_file, "--model", light)
    assert (results["light", "plain"]["n"], results["light", "news"]["n"]) == (24, 12)
    assert compare(plain_file, "--model", light, "--no-held-out", "--limit", 30)[1]["light", "plain"]["n"] == 30


def test_the_dev_file_is_never_sampled(compare, light, plain_file, tmp_path):
    (dev := tmp_path / "subtaskC_dev.jsonl").write_bytes(plain_file.read_bytes())
    assert compare(dev, "--model", light, "--no-held-out", "--limit", 30)[1]["light", "subtaskC_dev"]["n"] == 160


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


def sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_the_files_for_a_paper_and_for_error_analysis(compare, light, tmp_path):
    off = write_jsonl(tmp_path / "theirs.jsonl", [{"id": row["id"], "label": row["label"] + 7} for row in NEWS])
    _, results = compare("--model", light, "--pred", off, "--by", "length")
    out = tmp_path / "out"
    rows = {row["system"]: row for row in sheet(out / "results.csv") if row["domain"] == "news"}
    assert [rows[name]["trained_on"] for name in ("light", "theirs", "ratio")] == ["False", "", "True"]
    assert float(rows["light"]["mae_interval_high"]) == results["light", "news"]["mae_interval"][1]
    assert float(rows["theirs"]["difference_p_value"]) == results["theirs", "news"]["difference"]["p_value"]
    assert results["theirs", "news"]["by_field"]["length"]["0 to 99 words"]["mae"] == 7
    answers = sheet(out / "answers.csv")
    assert [(int(a["id"]), int(a["gold"]), int(a["theirs: label"]) - 7) for a in answers] == [
        (row["id"], row["label"], row["label"]) for row in NEWS
    ]
    assert all(0 <= float(answer["light: p_all_human"]) <= 1 for answer in answers)
    assert "\\textbf" in (out / "latex" / "mean-over-domains.tex").read_text()
    figures = [path.read_bytes() for path in (out / "figures").iterdir()]
    assert len(figures) == (out / "report.html").read_text().count("<img")
    assert all(figure.startswith(b"%PDF") and b"Type3" not in figure for figure in figures)


def test_escape_bytes_and_bidi_controls_reach_no_output(cli, tmp_path):
    path = write_jsonl(tmp_path / "a\x1b.jsonl", plain_rows(4, domain="red\x1b[31m", generator="\u202eab\x9b"))
    ran = cli("compare", path, "--pred", path, "--out", tmp_path / "out")
    files = [file for file in (tmp_path / "out").rglob("*.*") if file.suffix in (".csv", ".html", ".tex")]
    shown = [cli("score", "--gold", path, "--pred", path, "--by", "generator", "--format", f).out for f in FORMATS]
    texts = [ran.out, ran.err, cli("check", path).out, *shown, *(file.read_text(encoding="utf-8") for file in files)]
    assert not any(char in text for text in texts for char in "\x1b\u202e\x9b")
    assert sheet(tmp_path / "out" / "results.csv")[0]["domain"] == "red\ufffd[31m"


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    """A small `data/corpus`, and no official file."""
    middle = [
        row | {"text": row["text"] + " okay" * 30, "spans": [[row["label"], row["text"].count(" ") + 1]]}
        for row in plain_rows(6, 300, position="middle", topic="both")
    ]
    sides = {
        "test/essays": plain_rows(12, 100),
        "test/news": plain_rows(3, 200),
        "test/passages": middle,
        "test/whole": [plain_row(n, 0, 30) for n in range(400, 404)],
        "test/learners": human_rows(20, 500, proficiency=2.5),
        "train/secret": plain_rows(4, 600),
        "calibration/secret": human_rows(4, 700),
    }
    for name, rows in sides.items():
        write_jsonl(tmp_path / "data" / "corpus" / f"{name}.jsonl", rows)
    monkeypatch.chdir(tmp_path)


def test_the_corpus_is_compared_on_its_test_side(cli, corpus, robust, tmp_path):
    ran = cli("compare-folder", "--model", robust, "--out", "out")
    rows = {r["domain"]: r for r in json.loads((tmp_path / "out/results.json").read_text()) if r["system"] == "robust"}
    kinds = {"essays": "boundary", "news": "boundary", "passages": "passages", "whole": "machine"}
    assert {domain: row["kind"] for domain, row in rows.items()} == kinds | {"learners (all human)": "human"}
    assert [domain for domain, row in rows.items() if row["trained_on"]] == ["passages"]
    assert rows["essays"]["detection_rate_at_5"] > 0.9
    assert rows["essays"]["detection_rate_at_1"] is None
    mean = {key: float(cell) for key, cell in sheet(tmp_path / "out/means.csv")[0].items() if key != "system" and cell}
    assert mean["mae"] == pytest.approx(fmean(rows[domain]["mae"] for domain in ("essays", "news")))
    assert mean["mae_interval_low"] <= mean["mae"] <= mean["mae_interval_high"]
    assert mean["word_f1"] == pytest.approx(fmean(rows[domain]["word_f1"] for domain in kinds))
    assert mean["false_alarm_rate_interval_high"] > mean["false_alarm_rate"]
    assert mean["false_alarm_rate"] == rows["learners (all human)"]["machine_found"]
    tables = {table["title"]: table for table in json.loads((tmp_path / "out/tables.json").read_text())}
    assert ran.out.startswith("Mean over domains")
    assert [row[0] for row in tables["Mean over domains"]["rows"]] == [
        "robust",
        "middle word",
        "constant",
        "ratio",
        "random",
    ]
    assert tables["MAE in words"]["columns"] == ["system", "essays", "news"]
    assert [row[0] for row in tables["Machine text found"]["rows"]] == list(kinds)
    assert {"By position", "By proficiency"} <= tables.keys()
    assert not any(part in ran.out + ran.err for part in ("secret", "make corpus", "SAMPLE"))
    assert "to test on" in cli("compare-folder", "--data", "data/corpus/train", code=2).err


def test_without_the_corpus_it_says_how_to_get_it(cli, light, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "`make corpus`" in cli("compare-folder", "--model", light).out


def test_a_smaller_sample_is_part_of_a_larger(plain_file):
    small, large = (
        {case.document.id for case in comparison.compare([plain_file], [], [], limit=n).cases} for n in (9, 30)
    )
    assert (len(small), len(large), len(small & large)) == (9, 30, 9)


def test_a_model_of_ones_own_is_compared(compare, cli, plugin, plain_file, tmp_path):
    cli("train", "fixed", *plugin(1), "--train", plain_file, "--out", tmp_path / "m")
    for word in (1, 3):  # Its edited code is not answered from the cache.
        _, results = compare("--model", tmp_path / "m", *plugin(word))
        assert results["fixed", "news"]["mae"] == pytest.approx(fmean(row["label"] - word for row in NEWS[:12]))


@pytest.mark.parametrize("named", [(), ("--model", "Fixed")])
def test_a_model_of_ones_own_is_trained_for_a_folder(cli, plugin, tmp_path, monkeypatch, named):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(survey, "DEFAULT_MODELS", ())
    monkeypatch.setattr("semeval_c.evaluation.comparing.report._figures", lambda _: [])
    write_jsonl(tmp_path / "data" / "subtaskC_train.jsonl", plain_rows(20))
    write_jsonl(tmp_path / "data" / "news.jsonl", NEWS[:12])
    cli("compare-folder", *plugin(2), *named, "--out", "out")
    first = sheet(tmp_path / "out" / "means.csv")[0]
    assert (first["system"], (tmp_path / "runs" / "fixed" / "config.json").is_file()) == ("fixed", True)
