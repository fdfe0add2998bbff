import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from toys import write_jsonl

import semeval_c
from semeval_c import Document, SemevalError
from semeval_c.documents.reading import read_bytes
from semeval_c.entry.predict import predict_file
from semeval_c.evaluation.check import check
from semeval_c.files.roft import read_roft

PIECES = st.sampled_from([" ", "  ", ". ", "\n\n", "\r\n", "Dr.", '."', "A", "\ud800"])
TEXTS = st.lists(PIECES | st.text(st.characters(), max_size=6), max_size=20).map("".join)
VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | TEXTS, st.lists, max_leaves=3)
ROWS = st.dictionaries(st.sampled_from(["id", "text", "label", "group"]), VALUES).map(lambda r: json.dumps(r).encode())
CSV = st.text('01,;"\n\r._SEP', max_size=60).map(lambda t: f"prompt_body,gen_body,true_boundary_index\n{t}".encode())


@given(TEXTS)
def test_positions_round_trip(text):
    document = Document(text)
    for word, content in enumerate(document.words):
        char = document.word_to_char(word)
        assert text[char : char + len(content)] == content
        assert document.char_to_word(char) == word or char == len(text)
    for sentence in range(document.n_sentences + 1):
        assert document.word_to_sentence(document.sentence_to_word(sentence)) == sentence


@given(TEXTS)
def test_sentences_partition_the_words_in_both_variants(text):
    document = Document(text)
    assert all(start < end for start, end in document.sentence_spans)
    assert [word for start, end in document.sentence_spans for word in document.words[start:end]] == text.split(" ")
    assert len(document.normalized) == document.n_words


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@pytest.fixture(scope="module", params=["light", "robust"])
def model(request):
    return semeval_c.load(request.getfixturevalue(request.param))


@settings(max_examples=40)
@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_distributions_sum_to_one_and_predictions_pass_check(model, scratch, texts):
    assert [p.probabilities.sum() for p in model.predict(texts)] == pytest.approx([1] * len(texts))
    path = write_jsonl(scratch / "in.jsonl", [{"id": number, "text": text} for number, text in enumerate(texts)])
    predict_file(model, path, scratch / "out.jsonl")
    assert check(scratch / "out.jsonl", path) == len(texts)


@given(st.binary(max_size=60) | st.lists(ROWS, max_size=3).map(b"\n".join) | CSV)
def test_readers_give_a_result_or_our_own_error(scratch, content):
    (path := scratch / "any").write_bytes(content)
    for read in (lambda: list(semeval_c.read_documents(path)), lambda: check(path), lambda: read_roft(path)):
        with contextlib.suppress(SemevalError):
            assert read()
    with contextlib.suppress(SemevalError):
        assert read_bytes(content, "any").text.strip()
