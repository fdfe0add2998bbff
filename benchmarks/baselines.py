"""What our detectors are measured against: the field's baseline detectors, and classifiers that read no words.

`comparison` sums up `semeval-c compare`. `rivals` checks our versions of the baseline detectors where their papers say
that they do well. `shortcuts` shows how much of the corpus can be solved from surface features alone.
"""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from random import Random

import numpy as np
import pandas
from shared import Options, score, side_by_side
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from semeval_c import Document
from semeval_c.corpus.fetch import fetch
from semeval_c.corpus.sources import SOURCES
from semeval_c.evaluation.comparing.comparison import compare
from semeval_c.evaluation.report.columns import Column, difference, tabulate
from semeval_c.evaluation.report.tables import Table
from semeval_c.evaluation.results import select
from semeval_c.models.loading import BUNDLED

_BASELINE_DETECTORS = ("fast-detectgpt", "binoculars", "log-rank", "openai-community/roberta-base-openai-detector")
_MEASURES = [
    Column("AUROC", "auroc", ".3f").with_interval,
    Column("TPR at 1% FPR", "detection_rate_at_1", ".1%").with_interval,
    Column("MAE", "mae", ".1f").with_interval,
]
# Other people's sets of whole machine texts. The baseline detectors were made for such texts, and a mean hides that.
_WHOLE_TEXT_FILES = ("whole", "older")
_PUNCTUATION = ".,;:!?\"'(-–—"
# The all-human test files that a file's machine texts are set against, where they have no common source.
_COUNTERPARTS = {
    "recent": ("personal", "fiction"),
    "humanized": ("personal", "fiction"),
    "older": ("joined",),
    "literary": ("polished",),
}


def _files_won(by_file: pandas.DataFrame) -> str:
    """List the files on which a paired confidence interval puts one system ahead of the first, and by what measure."""
    wins = []
    for measure in _MEASURES:
        if measure.key == "mae":
            won = (by_file["kind"] == "boundary") & (by_file["mae_difference_interval_high"] < 0)
        else:  # With under 100 human texts there is no TPR at 1% FPR.
            won = by_file.filter(like=f"{measure.key}_difference_interval_low").gt(0).any(axis="columns")
        if won.any():
            files = ", ".join(f"`{name}`" for name in by_file["domain"][won])
            wins.append(f"{files} ({measure.heading})")
    return "; ".join(wins) or "none"


def comparison(options: Options) -> list[Table]:
    """Compare the detectors over the test split's files, as means and as paired differences from the first."""
    models = options.models or [*BUNDLED, *_BASELINE_DETECTORS]
    compared = compare(options.corpus_files("test"), models, [], limit=options.texts or 100, device=options.device)
    names = [system.name for system in compared.systems if not system.trivial]
    by_file = select(compared.results.table, system=names, field=None)
    means = select(compared.means.table, system=names).merge(side_by_side(by_file, "system", "domain"), on="system")
    means["ahead"] = [_files_won(select(by_file, system=name)) if name != names[0] else None for name in names]
    means["system"] = "`" + means["system"] + "`"
    columns = [
        *_MEASURES,
        *(Column(f"AUROC on `{name}`", f"{name}/auroc", ".3f").with_interval for name in _WHOLE_TEXT_FILES),
        Column("texts a second", "texts_per_second", ".1f"),
    ]
    differences = [difference(measure.heading, f"{measure.key}_difference", measure.spec) for measure in _MEASURES]
    differences.append(Column("ahead on", "ahead", "s"))
    return [
        tabulate("Mean over files", means, ["system"], columns),
        tabulate("Paired differences", means, {"system": f"less `{names[0]}`"}, differences),
    ]


def _corpus_pairs(options: Options) -> list[Document]:
    """Return the test split's continuations by GPT-2 XL, and their human originals."""
    texts = options.corpus_texts("test")
    by_gpt2 = [text for text in texts if text.fields["generator"] == "gpt2-xl"]
    continued = options.sample(text for text in by_gpt2 if text.fields.get("made") == "continuation")
    humans = [text for text in texts if text.all_human and not text.fields.get("joined")]
    # Several sources hold a copy of one original. That of the continuations' source comes last, and so is kept.
    humans.sort(key=lambda text: text.fields["source"] == continued[0].fields["source"])
    originals = {text.group: text for text in humans}
    return [*continued, *(originals[group] for group in dict.fromkeys(text.group for text in continued))]


def _uncropped_pairs(options: Options) -> list[Document]:
    """Return 50 pairs of each domain as the papers score them: a person wrote only a machine text's first 30 tokens."""
    [source] = [source for source in SOURCES if source.name == "fast-detect-gpt"]
    texts = []
    for name, path in fetch(source, options.mirror).items():
        if name.endswith("_gpt2-xl.raw_data.json"):
            published = json.loads(path.read_bytes())
            pairs = list(zip(published["original"], published["sampled"], strict=True))
            for human, machine in pairs[: options.texts or 50]:
                texts += [Document(human, label=len(human.split(" "))), Document(machine, label=0)]
    return texts


def rivals(options: Options) -> list[Table]:
    """Give each baseline detector's AUROC on GPT-2 XL's continuations, against their originals."""
    pairs = {"as in the corpus": _corpus_pairs(options), "uncropped": _uncropped_pairs(options)}
    test_sets = {f"{name}, {len(texts)} texts": texts for name, texts in pairs.items()}
    systems = [options.system(f"`{name}`", name) for name in options.models or _BASELINE_DETECTORS]
    results = score(systems, test_sets, "auroc")
    results["backbones"] = results["system"].map({system.name: system.description[-1] for system in systems})
    names = {"system": "model", "backbones": "pretrained models"}
    column = Column("AUROC", "auroc", ".2f").with_interval
    return [tabulate("AUROC on GPT-2 XL's continuations", results, names, [column], across="texts")]


def _boosted_auroc(features: Sequence[Sequence[float]], is_machine: Sequence[bool], groups: Sequence[str]) -> float:
    """Return the AUROC of gradient-boosted trees over three grouped folds. `features` is (examples, features)."""
    if len(set(is_machine)) < 2:
        return np.nan
    trees = HistGradientBoostingClassifier(max_iter=40, max_depth=4, random_state=0)
    scores = cross_val_predict(trees, features, is_machine, groups=groups, cv=GroupKFold(3), method="predict_proba")
    return roc_auc_score(is_machine, scores[:, 1])


def _shortcut_aurocs(documents: Sequence[Document]) -> dict[str, float]:
    """Return the AUROC of each set of surface features for detecting texts, and of position for tagging words."""
    features = defaultdict[str, list[list[float]]](list)
    for document in documents:
        n_words = document.n_words
        features["length"].append([n_words])
        features["with punctuation"].append([n_words, *(document.text.count(mark) / n_words for mark in _PUNCTUATION)])
        features['"I"'].append([len(re.findall(r"\bI\b", document.text)) / n_words])
    has_machine = [not document.all_human for document in documents]
    groups = [document.group for document in documents]
    aurocs = {name: _boosted_auroc(rows, has_machine, groups) for name, rows in features.items()}

    rng = Random(0)
    mixed = [document for document in documents if not document.all_human]
    words = [(document, word) for document in mixed for word in rng.choices(range(document.n_words), k=8)]
    positions = [[word, document.n_words - word, word / document.n_words] for document, word in words]
    is_machine = [bool(document.machine_words[word]) for document, word in words]
    aurocs["a word, by position"] = _boosted_auroc(positions, is_machine, [document.group for document, _ in words])
    return aurocs


def _counterparts(name: str, files: dict[str, list[Document]]) -> list[Document]:
    """Return the all-human texts of other files that the machine texts of a file without any must be told from."""
    if any(document.all_human for document in files[name]):
        return []
    if name in _COUNTERPARTS:
        return [document for other in _COUNTERPARTS[name] for document in files[other] if document.all_human]
    origins = {(text.fields["source"], text.fields.get("topic", text.fields["domain"])) for text in files[name]}
    humans = files["joined" if name == "passages" else "originals"]
    return [text for text in humans if (text.fields["source"], text.fields["topic"]) in origins]


def shortcuts(options: Options) -> list[Table]:
    """Give the AUROC of surface features on each test file, and on each genre of the training split."""
    files = defaultdict(
        list, {path.stem: options.corpus_texts("test", path.stem) for path in options.corpus_files("test")}
    )
    for document in options.corpus_texts("train"):
        files[f"train: {document.fields['genre']}"].append(document)
    aurocs = {}
    for name, documents in sorted(files.items()):
        if not all(document.all_human for document in documents):
            aurocs[name] = _shortcut_aurocs(options.sample(documents + _counterparts(name, files), 3000))
    results = pandas.DataFrame.from_dict(aurocs, orient="index")
    columns = [Column(name, name, ".2f") for name in results.columns]
    return [tabulate("AUROC of shortcuts", results.reset_index(names="texts"), ["texts"], columns)]
