import csv
import hashlib
import json
import re
import shutil
from statistics import fmean

import pytest
from toys import human_rows, plain_row, plain_rows, read_jsonl, write_jsonl

from semeval_c.evaluation.comparing import comparison, report, survey, systems

FORMATS = ("table", "markdown", "latex", "csv")
NEWS = plain_rows(12, 1000, domain="news", generator="gpt") + plain_rows(8, 1100, domain="=1+1", generator="[red]")


DRAW = report._figures


@pytest.fixture(autouse=True)
def _bare(monkeypatch):
    """Figures take most of a small report's time."""
    monkeypatch.setattr(report, "_figures", lambda _: [])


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


def test_held_out_and_limit(compare, light, plain_file, tmp_path):
    ran, results = compare(write_jsonl(tmp_path / "plain.jsonl", read_jsonl(plain_file)[::-1]), "--model", light)
    assert "trained on 136 of the 160 texts" in ran.out
    assert (results["light", "plain"]["n"], results["light", "news"]["n"]) == (24, 12)
    assert compare(plain_file, "--model", light, "--no-held-out", "--limit", 30)[1]["light", "plain"]["n"] == 30


def test_the_dev_file_is_never_sampled(compare, light, plain_file, tmp_path):
    (dev := tmp_path / "subtaskC_dev.jsonl").write_bytes(plain_file.read_bytes())
    assert compare(dev, "--model", light, "--no-held-out", "--limit", 30)[1]["light", "subtaskC_dev"]["n"] == 160


@pytest.mark.parametrize(("limit", "sampled"), [((), 250), (("--limit", 20), 20), (("--limit", 0), 260)])
def test_a_folders_official_test_file_is_never_sampled(cli, plain_file, tmp_path, limit, sampled):
    cli("train", "ratio", "--train", plain_file, "--out", tmp_path / "m")
    write_jsonl(tmp_path / "data" / "subtaskC_gold.jsonl", plain_rows(260, 1000))
    write_jsonl(tmp_path / "data" / "other.jsonl", plain_rows(260, 2000))
    cli("compare-folder", "--data", tmp_path / "data", "--model", tmp_path / "m", *limit, "--out", tmp_path / "out")
    sizes = {row["domain"]: row["n"] for row in json.loads((tmp_path / "out" / "results.json").read_text())}
    assert sizes == {"other": sampled, "subtaskC_gold": 260}


def test_predictions_are_cached_until_the_code_changes(compare, light, monkeypatch, edit_source):
    _, first = compare("--model", light)
    loads, load = [], systems.load_model
    monkeypatch.setattr(systems, "load_model", lambda *given: loads.append(given) or load(*given))
    assert (compare("--model", light)[1], len(loads)) == (first, 0)
    edit_source("decoding/prediction.py")
    compare("--model", light)
    assert len(loads) == 1


def test_a_setting_is_for_every_model_or_for_one(compare, light, monkeypatch):
    given, load = [], systems.load_model
    monkeypatch.setattr(systems, "load_model", lambda *which, **settings: given.append(settings) or load(*which))
    compare("--model", light, "--set", "runtime=onnx", "--set", "precision=fp32", "--set", f"{light}:runtime=torch")
    assert given == [{"runtime": "torch", "precision": "fp32"}]
    assert "no --model gives" in compare("--model", light, "--set", "other:runtime=torch", code=2)[0].err


def test_a_model_its_predictions_and_score_agree(cli, light, tmp_path):
    gold = write_jsonl(tmp_path / "gold.jsonl", plain_rows(12, 1000) + human_rows(100, 2000))
    cli("predict", gold, "--model", light, "--details", "--out", said := tmp_path / "said.jsonl")
    cli("compare", gold, "--model", light, "--pred", said, "--out", tmp_path / "out")
    model, file, *_ = json.loads((tmp_path / "out" / "results.json").read_text())
    [scored] = cli("score", "--gold", gold, "--pred", said, "--json").json
    assert None not in (scored["auroc"], scored["detection_rate_at_1"], scored["coverage"])
    for key in scored.keys() - {"system"}:
        assert model[key] == file[key] == scored[key], key


def test_coverage_is_marked_if_the_model_was_never_calibrated(compare, cli, plain_file, light, tmp_path):
    cli("train", "ratio", "--train", plain_file, "--set", "held_out=0", "--out", tmp_path / "raw")
    ran, results = compare("--model", light, "--model", tmp_path / "raw")
    assert [results[name, "news"]["interval_calibrated"] for name in ("light", str(tmp_path / "raw"))] == [True, False]
    marked = {row["system"] for row in sheet(tmp_path / "out" / "by-domain.csv") if "†" in row["in 90% interval"]}
    assert (marked, "never calibrated" in ran.out) == ({str(tmp_path / "raw")}, True)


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


def test_the_files_for_a_paper_and_for_error_analysis(compare, light, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "_figures", DRAW)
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
        for row in plain_rows(6, 3300, position="middle", topic="both")
    ]
    sides = {
        "test/essays": plain_rows(12, 3100),
        "test/news": plain_rows(3, 3200),
        "test/passages": middle,
        "test/whole": [plain_row(n, 0, 30) for n in range(400, 404)],
        "test/learners": human_rows(20, 3500, proficiency=2.5),
        "test/rehearsal": plain_rows(2, 800, domain="essays") + plain_rows(3, 810, domain="news") + human_rows(2, 820),
        "development/secret": plain_rows(4, 650),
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
    kinds = dict(sorted((kinds | {"rehearsal": "boundary"}).items()))
    humans = {f"{name} (all human)": "human" for name in ("learners", "rehearsal")}
    assert {domain: row["kind"] for domain, row in rows.items()} == kinds | humans
    within = rows["rehearsal"]["by_field"]["domain"]
    assert (rows["essays"]["n"], within["essays"]["n"], within["news"]["n"]) == (12, 2, 3)
    assert [domain for domain, row in rows.items() if row["trained_on"]] == ["passages"]
    assert rows["essays"]["detection_rate_at_5"] > 0.9
    assert rows["essays"]["detection_rate_at_1"] is None
    mean = {key: float(cell) for key, cell in sheet(tmp_path / "out/means.csv")[0].items() if key != "system" and cell}
    assert mean["mae"] == pytest.approx(fmean(rows[domain]["mae"] for domain in ("essays", "news", "rehearsal")))
    assert mean["auroc"] == pytest.approx(fmean(rows[domain]["auroc"] for domain in kinds))
    assert mean["mae_interval_low"] <= mean["mae"] <= mean["mae_interval_high"]
    assert mean["word_f1"] == pytest.approx(fmean(rows[domain]["word_f1"] for domain in kinds))
    assert mean["false_alarm_rate_interval_high"] > mean["false_alarm_rate"]
    assert mean["false_alarm_rate"] == fmean(rows[domain]["machine_found"] for domain in humans)
    tables = {table["title"]: table for table in json.loads((tmp_path / "out/tables.json").read_text())}
    assert ran.out.startswith("Mean over domains")
    assert [row[0] for row in tables["Mean over domains"]["rows"]] == [
        "robust",
        "middle word",
        "constant",
        "ratio",
        "random",
    ]
    assert tables["MAE in words"]["columns"] == ["system", "essays", "news", "rehearsal"]
    assert [row[0] for row in tables["Machine text found"]["rows"]] == list(kinds)
    assert {"By position", "By proficiency"} <= tables.keys()
    assert "encoder" in tables["Systems"]["rows"][0][4]
    assert not any(part in ran.out + ran.err for part in ("secret", "make corpus", "SAMPLE"))
    assert "to test on" in cli("compare-folder", "--data", "data/corpus/train", code=2).err


def test_a_folder_of_predictions_is_one_system_and_is_paired_with_the_first(cli, corpus, tmp_path):
    files = [tmp_path / "data/corpus/test" / f"{name}.jsonl" for name in ("essays", "news", "learners")]
    for name, chances in {"a": (0.1, 0.1, 0.5), "b": (0.1, 0.9, 0.5)}.items():
        for path, chance in zip(files, chances, strict=True):
            rows = [
                {"id": r["id"], "label": r["label"] - (name == "b"), "p_all_human": chance} for r in read_jsonl(path)
            ]
            write_jsonl(tmp_path / name / path.name, rows)
    cli("compare", *files, "--pred", "a", "--pred", "b", "--out", "out")
    a, b, *_ = sheet(tmp_path / "out" / "means.csv")
    assert (a["auroc"], b["auroc"], b["mae_difference_mean"]) == ("1.0", "0.5", "1.0")
    assert (b["auroc_difference_interval_low"], b["auroc_difference_interval_high"]) == ("-0.5", "-0.5")


def test_a_folder_of_files_that_answer_the_same_texts_is_a_system_for_each(compare, tmp_path):
    for name, error in {"near": 1, "far": 9, "ratio": 4}.items():
        write_jsonl(tmp_path / "runs" / f"{name}.jsonl", [{"id": r["id"], "label": r["label"] + error} for r in NEWS])
    _, results = compare("--pred", tmp_path / "runs")
    errors = {system: row["mae"] for (system, domain), row in results.items() if domain == "news"}
    assert errors.items() >= {"near": 1, "far": 9, str(tmp_path / "runs" / "ratio.jsonl"): 4}.items()
    assert "runs" not in errors


def test_a_folder_in_which_one_file_lacks_p_all_human_gets_a_warning(cli, corpus, tmp_path):
    files = [tmp_path / "data/corpus/test" / f"{name}.jsonl" for name in ("essays", "learners")]
    for path, details in zip(files, ({"p_all_human": 0.1}, {}), strict=True):
        write_jsonl(tmp_path / "a" / path.name, [{"id": row["id"], "label": 3, **details} for row in read_jsonl(path)])
    assert "no p_all_human in 1 of its 2" in cli("compare", *files, "--pred", "a", "--out", "out").err


def test_constant_and_ratio_get_one_figure_in_score_submission_and_in_compare(cli, tmp_path):
    data = tmp_path / "data"
    write_jsonl(data / "subtaskC_train.jsonl", [plain_row(n, 5, 40) for n in range(20)])
    dev = write_jsonl(data / "subtaskC_dev.jsonl", [plain_row(n, 30, 10) for n in range(100, 110)])
    options = ("--data", data, "--model", "random", "--out", tmp_path / "entries")
    cli("submit", *options)
    shown = cli("score-submission", *options).out
    cli("compare", dev, "--pred", dev, "--out", tmp_path / "out")
    errors = {row["system"]: row["mae"] for row in json.loads((tmp_path / "out" / "results.json").read_text())}
    for name in ("constant", "ratio"):
        assert errors[name] > 20  # Fitted on dev itself, it would be near 0.
        assert re.search(rf"^ ?{name} .* 10 +{errors[name]:.2f} ", shown, re.MULTILINE)


def test_a_models_mae_is_on_its_boundary_and_a_files_on_its_label(cli, robust, tmp_path):
    rows = [row | {"label": 5} for row in human_rows(10, 2000)]  # The model finds no machine text in these.
    gold = write_jsonl(tmp_path / "gold.jsonl", rows)
    cli("predict", gold, "--model", robust, "--details", "--out", said := tmp_path / "said.jsonl")
    ran = cli("compare", gold, "--model", robust, "--pred", said, "--out", tmp_path / "out")
    model, file, *_ = json.loads((tmp_path / "out" / "results.json").read_text())
    by_key = {key: fmean(abs(row[key] - 5) for row in read_jsonl(said)) for key in ("boundary", "label")}
    assert by_key["boundary"] != by_key["label"]
    assert (model["mae"], file["mae"]) == pytest.approx((by_key["boundary"], by_key["label"]))
    assert cli("score", "--gold", gold, "--pred", said, "--json").json[0]["mae"] == pytest.approx(by_key["label"])
    assert "measured on its `boundary`" in ran.out


def test_no_table_has_a_detection_column_where_no_text_is_all_human(compare, light, tmp_path):
    compare("--model", light)
    tables = json.loads((tmp_path / "out" / "tables.json").read_text())
    assert not {"found", "false alarms", "AUROC"} & {heading for table in tables for heading in table["columns"]}
    assert "Machine text found" not in [table["title"] for table in tables]


def test_a_lone_surrogate_in_a_name_is_reported(cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", plain_rows(4, domain="d\ud83d", generator="g\udc00"))
    assert "g\ufffd" in cli("compare", path, "--pred", path, "--out", tmp_path / "out").out
    assert "g\ufffd" in cli("score", "--gold", path, "--pred", path, "--by", "generator").out


def test_only_all_human_texts_can_be_compared(cli, robust, tmp_path):
    path = write_jsonl(tmp_path / "people.jsonl", human_rows(10, 2000))
    shown = cli("compare", path, "--model", robust, "--out", tmp_path / "out").out
    assert "False alarms" in shown
    assert "MAE in words" not in shown


def test_the_shipped_baseline_and_the_entry_need_no_training(cli, corpus, light, tmp_path, monkeypatch):
    rows = read_jsonl(tmp_path / "data/corpus/test/essays.jsonl") + plain_rows(2, 3200)
    labels = {hashlib.sha256(row["text"].encode()).hexdigest()[:12]: row["label"] + 4 for row in rows}
    stored = {"track": "official", "recipe": "As theirs.", "backbones": ["roberta"], "domains": [], "labels": labels}
    monkeypatch.setattr(systems, "BASELINE_ANSWERS", write_jsonl(tmp_path / "answers.json", [stored]))
    monkeypatch.setattr(survey, "DEFAULT_MODELS", ())
    shutil.copytree(light, tmp_path / "submissions" / "light" / "model")
    ran = cli("compare-folder", "--out", "out")
    results = {(r["system"], r["domain"]): r for r in json.loads((tmp_path / "out/results.json").read_text())}
    assert [(domain, r["mae"]) for (name, domain), r in results.items() if name == "baseline"] == [("essays", 4)]
    assert results["light", "essays"]["difference"]["mean"] == pytest.approx(results["light", "essays"]["mae"] - 4)
    assert all(part in ran.out for part in ("baseline lacks predictions for news.jsonl", "As theirs."))


def test_a_model_trained_on_the_corpus_is_not_scored_on_openings_that_it_saw(corpus, light, tmp_path):
    rows = plain_rows(3, 4000) + plain_rows(2, 4100, opening_trained=True)
    path = write_jsonl(tmp_path / "data/corpus/test/rehearsal.jsonl", rows)
    assert len(comparison.compare([path], [light], []).cases) == 5
    write_jsonl(tmp_path / "data/corpus/train/plain.jsonl", rows[3:])
    assert len(comparison.compare([path], [light], []).cases) == 3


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
    write_jsonl(tmp_path / "data" / "subtaskC_train.jsonl", plain_rows(20))
    write_jsonl(tmp_path / "data" / "news.jsonl", NEWS[:12])
    cli("compare-folder", *plugin(2), *named, "--out", "out")
    first = sheet(tmp_path / "out" / "means.csv")[0]
    assert (first["system"], (tmp_path / "runs" / "fixed" / "config.json").is_file()) == ("fixed", True)
