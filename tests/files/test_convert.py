import datetime
import json

import pandas as pd
import pytest
from toys import read_jsonl, write_csv, write_jsonl

import semeval_c

TEXT = 'Café, “yes”; "no".\nI  went. Overall, it delves.'
ROWS = [["text", "first", "offset", "Domain"], [TEXT, 4, 28, "news"], ["All mine.", 2, 9, "blog"]]
EXPECTED = [
    {"id": 1, "text": TEXT, "label": 4, "offset": "28", "domain": "news"},
    {"id": 2, "text": "All mine.", "label": 2, "offset": "9", "domain": "blog"},
]
LABELLED = ("--text", "text", "--label", "first")
SENTENCES = ("--sentences", "s", "--sentence-labels", "by")


@pytest.fixture
def convert(cli, tmp_path):
    def run(path, *options, code=0):
        ran = cli("convert", path, "--out", tmp_path / "out.jsonl", *options, code=code)
        assert (tmp_path / "out.jsonl").exists() == (code == 0)
        return ran.err if code else read_jsonl(tmp_path / "out.jsonl")

    return run


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (ROWS, {}),
        (ROWS, {"encoding": "utf-8-sig", "delimiter": ";"}),
        (ROWS, {"encoding": "utf-16", "delimiter": "\t"}),
        (ROWS, {"encoding": "cp1252"}),
        ([["Our texts, 2025"], [], *ROWS, [""] * 4], {"delimiter": ";"}),
        ([["", " TEXT", *ROWS[0][1:]], *([n, row[0], float(row[1]), *row[2:]] for n, row in enumerate(ROWS[1:]))], {}),
    ],
    ids=["plain", "bom and semicolons", "unicode text", "cp1252", "a title", "pandas"],
)
def test_a_csv_as_it_is_saved(convert, tmp_path, rows, options):
    assert convert(write_csv(tmp_path / "a.csv", rows, **options), *LABELLED) == EXPECTED


def test_a_space_after_a_comma_is_padding_only_if_the_header_has_one(convert, tmp_path):
    for header, text in (("first, text", "a b"), ("first,text", " a b")):
        (tmp_path / "a.csv").write_text(f"{header}\n1E+00, a b\n")
        assert convert(tmp_path / "a.csv", *LABELLED) == [{"id": 1, "text": text, "label": 1}]


def test_parquet_keeps_types_and_drops_empty_cells(convert, tmp_path):
    table = {"key": ["007", "8"], "text": ["a b", "c d"], "first": [1, 0], "p": [0.5, None]}
    pd.DataFrame(table | {"day": [datetime.date(2024, 1, 2), None]}).to_parquet(tmp_path / "a.parquet")
    assert convert(tmp_path / "a.parquet", *LABELLED, "--id", "key") == [
        {"id": "007", "text": "a b", "label": 1, "p": 0.5, "day": "2024-01-02"},
        {"id": "8", "text": "c d", "label": 0},
    ]


def test_character_offsets(cli, tmp_path):
    offsets = {0: 0, 3: 1, 4: 1, 5: 2, 7: 2, 8: 2, 13: 3}
    rows = [{"text": "one two three", "at": char, "label": "gpt", "src": 1} for char in offsets]
    options = ("--text", "text", "--char", "at", "--group", "src", "--out", "-")
    ran = cli("convert", write_jsonl(tmp_path / "a.jsonl", rows), *options)
    made = [json.loads(line) for line in ran.out.splitlines()]
    assert [row["label"] for row in made] == list(offsets.values())
    assert made[0] == {"id": 1, "text": "one two three", "label": 0, "original_label": "gpt", "group": 1}
    assert "1 of 7 offsets fall inside a word, the first on line 4" in ran.err


def test_a_human_and_a_machine_column(convert, tmp_path):
    rows = [["h", "m"], ["a b", "c"], ["a b ", "c"], ["a b", " c"], ["a b.\n", "c"], ["", "c d"], ["a b", ""]]
    made = convert(write_csv(tmp_path / "a.csv", rows), "--human", "h", "--machine", "m")
    expected = [*[("a b c", 2)] * 3, ("a b.\n c", 2), ("c d", 0), ("a b", 2)]
    assert [(row["text"], row["label"]) for row in made] == expected


def test_a_label_for_each_sentence(convert, tmp_path):
    sentences, labels = ["I'm here.", "It delves.", "[1]", "Me again."], [[0, 1, 1, 0], [0, 0, 1, 1], [0] * 4]
    text = " ".join(sentences)
    expected = [
        {"id": "0", "text": text, "label": 2, "spans": [[2, 5]]},
        {"id": "1", "text": text, "label": 4},
        {"id": "2", "text": text, "label": 7},
    ]
    listed = [{"id": str(n), "s": sentences, "by": by} for n, by in enumerate(labels)]
    pd.DataFrame(listed).to_csv(tmp_path / "a.csv", index=False)
    one_a_row = [
        [n, s, ("Human", "AI")[by]] for n, some in enumerate(labels) for s, by in zip(sentences, some, strict=True)
    ]
    write_csv(tmp_path / "b.csv", [["id", "s", "by"], *one_a_row])
    for path in (write_jsonl(tmp_path / "a.jsonl", listed), tmp_path / "a.csv", tmp_path / "b.csv"):
        assert convert(path, *SENTENCES) == [row | {"sentence_start_words": [0, 2, 4, 5]} for row in expected]


def test_altas_files_are_scored_on_their_own_sentences(convert, cli, tmp_path):
    pairs = [["A headline with no stop", "machine"], ["He left. She stayed.", "human"], ["It delves.", "machine"]]
    (path := tmp_path / "a.json").write_text(json.dumps([{"id": 7, "sent": [text for text, _ in pairs]}], indent=4))
    [unlabelled] = convert(path)
    path.write_text(json.dumps([{"id": 7, "sent_and_label": pairs}], indent=4), encoding="utf-8-sig")
    assert convert(path, "--sentences", "sent_and_label") == convert(path)
    assert convert(path) == [unlabelled | {"label": 0, "spans": [[0, 5], [9, 11]]}]
    said = write_jsonl(tmp_path / "p.jsonl", [{"id": 7, "label": 0, "spans": [[0, 3]]}])
    [result] = cli("score", "--gold", tmp_path / "out.jsonl", "--pred", said, "--json").json
    assert result["sentence_author_accuracy"] == 2 / 3


@pytest.mark.parametrize("starts", [[1], [0, 0], [0, 3], [0, "1"], 0])
def test_sentences_outside_their_text_are_refused(cli, tmp_path, starts):
    path = write_jsonl(tmp_path / "a.jsonl", [{"id": 1, "text": "a b c", "sentence_start_words": starts}])
    assert "line 1: sentence_start_words" in cli("stats", path, code=1).err


def test_one_label_for_each_text_is_refused_and_converted(convert, cli, tmp_path):
    rows = [{"id": n, "text": f"text {n} of six short words", "label": n % 2} for n in range(4)]
    path, out = write_jsonl(tmp_path / "a.jsonl", rows), ("--out", tmp_path / "made")
    bare = write_jsonl(tmp_path / "bare.jsonl", [{"id": n, "label": n % 2} for n in range(8)])
    for command in (
        ("stats", path),
        ("score", "--gold", path, "--pred", path),
        ("score", "--gold", bare, "--pred", bare),
        ("convert", path, "--text", "text", "--label", "label", *out),
        ("train", "ratio", "--train", path, *out),
        ("cross-validate", "ratio", "--train", path),
        ("compare", path, "--pred", path, *out),
    ):
        assert "--text text --is-machine label" in cli(*command, code=1).err
    for call in (lambda: semeval_c.train("ratio", rows), lambda: semeval_c.score(rows, [0] * 4)):
        with pytest.raises(semeval_c.SemevalError, match="--is-machine"):
            call()
    assert [row["label"] for row in convert(path, "--text", "text", "--is-machine", "label")] == [6, 0, 6, 0]
    assert cli("stats", write_jsonl(path, [row | {"label": 0} for row in rows]), "--json").json[0]["texts"] == 4


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (ROWS, ("--text", "body"), 'no column body; its header is ["text", "first"'),
        ([ROWS[0], ["a b", 3, 0, ""]], LABELLED, 'line 2: first is "3", not a word index from 0 to 2'),
        ([ROWS[0], ["a " * 2000, "1,000", 0, ""]], LABELLED, 'first is "1,000"'),
        ([ROWS[0], ["", 0, 0, ""]], LABELLED, "line 2: the text is empty"),
        ([["id", "text"], [1, "a"], [1, "b"]], LABELLED[:2], "on both line 2 and line 3"),
        ([["id", "text"], [1, "a"], ["", "b"]], LABELLED[:2], "line 3: id is empty"),
        ([["s", "by"], ['["a.", "b."]', "0 1 1"]], SENTENCES, "2 sentence(s) in s, and 3 label(s)"),
        ([["s", "by"], ["a.", "2"]], SENTENCES, "0 or human, or 1 or machine"),
        ([["text", "by"], ["a.", ""]], ("--text", "text", "--is-machine", "by"), 'line 2: by has ""'),
        (ROWS[:1], LABELLED, "has no rows"),
    ],
)
def test_a_bad_table_gets_its_cause(convert, tmp_path, rows, options, message):
    assert message in convert(write_csv(tmp_path / "a.csv", rows), *options, code=1)


def test_a_workbook_and_a_cut_parquet_file_are_named(convert, tmp_path):
    pd.DataFrame({"text": ["a"]}).to_excel(tmp_path / "a.xlsx")
    (tmp_path / "a.parquet").write_bytes(pd.DataFrame({"text": ["a"]}).to_parquet()[:-20])
    assert "CSV UTF-8" in convert(tmp_path / "a.xlsx", "--text", "text", code=1)
    assert "not a readable Parquet file" in convert(tmp_path / "a.parquet", "--text", "text", code=1)


def test_a_bad_call(convert, cli, tmp_path):
    path = write_csv(tmp_path / "a.csv", ROWS)
    assert "one of these ways" in convert(path, *LABELLED, "--char", "offset", code=2)
    assert "one of these ways" in convert(path, code=2)
    assert "also an input" in cli("convert", path, "--out", path, *LABELLED, code=2).err
