import numpy as np
import pytest

from semeval_c import Document, SemevalError
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.text.subwords import tokenize


def test_words_split_on_the_plain_space_only():
    document = Document(" a  b\tc\u00a0d\r\ne\u2028f\u0085g ")
    assert document.words == ["", "a", "", "b\tc\u00a0d\r\ne\u2028f\u0085g", ""]
    assert document.normalized == ["", "a", "", "b c d e f g", ""]


def test_normalization_folds_typography_and_keeps_case():
    assert Document("“It’s” ﬁne").normalized == ['"It\'s"', "fine"]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Dr. Lee et al. agree. So do I.", ["Dr. Lee et al. agree.", "So do I."]),
        ("Some, e.g. these, score 3.5 points. Fine.", ["Some, e.g. these, score 3.5 points.", "Fine."]),
        ('It said "end." Then it did.', ['It said "end."', "Then it did."]),
        ("The end.\n\nNext comes this.", ["The end.\n\nNext", "comes this."]),
        ("One.  Two", ["One. ", "Two"]),
        ("no sentence end", ["no sentence end"]),
        ("", [""]),
    ],
)
def test_sentences(text, sentences):
    assert Document(text).sentences("raw") == sentences


def test_positions_convert_in_both_directions():
    document = Document("Aa b.  Cc d")
    assert [document.word_to_char(word) for word in range(6)] == [0, 3, 6, 7, 10, 11]
    assert [document.char_to_word(char) for char in (0, 2, 3, 6, 7, 11)] == [0, 0, 1, 2, 3, 5]
    assert [document.word_to_sentence(word) for word in range(6)] == [0, 0, 0, 1, 1, 2]
    assert [document.sentence_to_word(sentence) for sentence in range(3)] == [0, 3, 5]
    assert [document.middle_word(sentence) for sentence in range(2)] == [1, 3]


def test_the_group_is_the_field_or_else_the_first_eight_words():
    assert Document("a b c d e f g h i").group == Document("a b c d e f g h z z").group
    assert Document("a b", fields={"group": 0}).group == "0"


@pytest.mark.parametrize("label", [-1, 3])
def test_a_label_outside_the_text_is_refused(label):
    with pytest.raises(SemevalError, match="0 to 2"):
        Document("a b", label=label)


@pytest.mark.parametrize("variant", ["raw", "normalized"])
def test_subwords_align_when_a_word_gives_none_or_a_thousand(backbones, variant):
    tokenizer = Pretrained(backbones["encoder"]).plain_tokenizer
    document = Document("the  " + "§" * 500 + " \ud800 end")
    [tokens] = tokenize(tokenizer, [document], variant)
    pieces = [tokenizer.decode(part).strip() for part in np.split(tokens.ids, tokens.word_offsets[1:-1])]
    assert pieces == ["the", "", "§" * 500, "\ufffd", "end"]


def test_typed_special_tokens_are_ordinary_text(backbones):
    tokenizer = Pretrained(backbones["encoder"]).plain_tokenizer
    [tokens] = tokenize(tokenizer, [Document("<s> <mask> <|endoftext|> </s>")], "raw")
    assert tokens.ids.min() > 4


def test_the_folded_variant_spells_dashes_alike_and_keeps_the_indexes():
    document = Document("“So—it *was*.... 1990–95 -- well-known **")
    assert document.variant("folded") == ['"So - it', "was...", "1990-95", "-", "well-known", ""]


PLAIN = "A copy of the Times, on a peg  by the door."
DISGUISED = {
    "Cyrillic": PLAIN.translate(str.maketrans("AaceopyT", "АасеоруТ")),
    "Greek": PLAIN.translate(str.maketrans("AoT", "ΑοΤ")),
    "zero widths": "\ufeff" + "\u200b".join(PLAIN).replace("o", "o\u200d\xad\u2060"),
    "both": "\u200c".join(PLAIN.replace("o", "о")),
}


@pytest.mark.parametrize("disguise", DISGUISED)
def test_homoglyphs_and_zero_width_characters_are_folded_in_place(disguise):
    document = Document(DISGUISED[disguise], label=3)
    assert document.variant("normalized") == document.variant("folded") == PLAIN.split(" ")
    assert document.undisguised == Document(PLAIN, label=3)
    assert document.variant("raw") == DISGUISED[disguise].split(" ")


@pytest.mark.parametrize("foreign", ["π", "πθ", "ж"])
def test_one_foreign_word_does_not_shield_the_homoglyphs_beside_it(foreign):
    text = f"The policy {foreign} is a process in space."
    assert Document(text.translate(str.maketrans("aceiopsy", "асеіорѕу"))).undisguised.text == text


@pytest.mark.parametrize(
    "text",
    ["“A café”—ﬁne,\xa0yes.\r\n", "With α = 0.05, TNFα rose.", "He wrote «он у нас в доме».", "I ❤️ 👩🏽‍🔬 a lot."],
)
def test_ordinary_text_has_no_disguise(text):
    assert Document(text).undisguised.text == text
