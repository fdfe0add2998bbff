"""Texts on one subject are held out together, and are left out of each other's n-gram counts."""

from random import Random

import semeval_c
from semeval_c import Document, TrainingData
from semeval_c.evaluation.ablation.splits import grouped_folds
from semeval_c.files.splits import group_key, subject_of
from semeval_c.models.registry import create
from semeval_c.training.subjects import with_subjects


def reviews(papers, each, **fields):
    """Each review opens in its own way, and goes on in its paper's words."""
    rng, texts = Random(0), []
    for paper in range(papers):
        for _ in range(each):
            opening = [f"word{rng.randrange(5000)}" for _ in range(8)]
            text = " ".join([*opening, *(f"paper{paper}term{n}" for n in range(12))])
            texts.append(Document(text, len(texts), 8, {"paper": paper, **fields}))
    return texts


def n_subjects(documents):
    return len(set(map(subject_of, with_subjects(documents))))


def test_the_reviews_of_a_paper_are_held_out_together_in_any_order():
    texts = reviews(30, 3)
    held_out = semeval_c.train("ratio", texts, held_out=0.15).config.held_out_groups
    assert semeval_c.train("ratio", texts[::-1], held_out=0.15).config.held_out_groups == held_out
    papers = [text.fields["paper"] for text in texts if group_key(text) in held_out]
    assert (len(papers), len(set(papers))) == (15, 5)


def test_the_reviews_of_a_paper_share_a_fold_unless_there_are_more_folds_than_papers():
    _, folds = grouped_folds(reviews(30, 3), 5)
    assert folds[0::3] == folds[1::3] == folds[2::3]
    splits, _ = grouped_folds(reviews(30, 3), 45)
    assert [len(split.tests[0]) for split in splits] == [2] * 45


def test_a_text_does_not_see_the_counts_of_its_subject():
    model = create("light", {"phrase_buckets": 1_000_003})
    model._build_ensemble()
    apart = model.examples(TrainingData(reviews(30, 3)))[0].inputs["counts"]
    model._build_ensemble()
    together = model.examples(TrainingData(with_subjects(reviews(30, 3))))[0].inputs["counts"]
    assert (apart[-1, 0].tolist(), together[-1, 0].tolist()) == ([0, 2], [0, 0])


def test_given_groups_a_few_large_subjects_and_texts_without_words_are_left_alone():
    assert n_subjects(reviews(30, 3)) == 30
    assert n_subjects(reviews(2, 45)) == 90
    assert n_subjects([Document(text.text, fields={"group": text.id}) for text in reviews(30, 3)]) == 90
    assert n_subjects([Document("." * n) for n in range(90)]) == 90
