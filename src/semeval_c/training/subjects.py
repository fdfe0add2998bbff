"""Finds the training texts that share a subject, such as the reviews of one paper.

The task's files name no paper, but their continuations restate its abstract, and dev and the test set are on other
papers. If a paper's reviews are parted, the held-out texts seem more familiar than new ones will, and a network learns
to trust n-gram counts that it will not have. So texts are clustered by the cosine of their TF-IDF vectors, and both
the held-out split and the leave-one-out counts go by cluster. On folds of new papers, `light`'s network gains 3 words.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from semeval_c.files.splits import SUBJECT
from semeval_c.text.document import Document

# The least mean cosine between two clusters that are merged. It gives 255 subjects in 730 official training rows.
_MIN_SIMILARITY = 0.15
# A larger cluster is a kind of text and no subject, and holding it out would cost too much.
_MAX_SUBJECT_SHARE = 0.05
# Clustering takes memory for every pair of groups. The official training file has about half as many.
_MAX_GROUPS = 6000


def _cluster(texts: Sequence[str]) -> list[int]:
    """Return each text's cluster number, by agglomerative clustering with average linkage."""
    from sklearn.cluster import AgglomerativeClustering
    from sklearn.feature_extraction.text import TfidfVectorizer

    try:
        vectors = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(texts)
    except ValueError:  # The texts hold nothing but stop words.
        return list(range(len(texts)))
    clustering = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=1 - _MIN_SIMILARITY
    )
    return clustering.fit_predict(1 - (vectors @ vectors.T).toarray()).tolist()


def with_subjects(documents: Sequence[Document]) -> list[Document]:
    """Return the texts with a subject, named after one of its groups. Rows that give their `group` are left alone."""
    texts_by_group = defaultdict(list)
    for document in documents:
        if document.fields.get("group") in (None, ""):
            texts_by_group[document.group].append(document.text)
    most_texts = _MAX_SUBJECT_SHARE * len(documents)
    if most_texts < 2 or not 2 <= len(texts_by_group) <= _MAX_GROUPS:
        return list(documents)

    groups = sorted(texts_by_group)  # So that the order of the rows does not matter.
    cluster_of = dict(zip(groups, _cluster([" ".join(texts_by_group[group]) for group in groups]), strict=True))
    sizes = Counter(cluster_of.get(document.group) for document in documents)
    names = {cluster: group for group, cluster in cluster_of.items() if sizes[cluster] <= most_texts}
    return [
        replace(document, fields={**document.fields, SUBJECT: names.get(cluster_of.get(document.group, -1))})
        for document in documents
    ]
