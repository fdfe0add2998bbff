"""How often the detectors flag human-written texts, and how much machine text they find, on the corpus's test split.

`detectors` makes the manual's table. `record` stores the same measures in a model's folder, for `detect` to quote.
`forms` counts the verdicts that a change of form alone overturns.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas
from shared import FOUR_DOMAINS, Options, answers, score

from semeval_c import Document, load
from semeval_c.decoding.calibration import Calibration
from semeval_c.errors import UsageError
from semeval_c.evaluation.report.columns import Column, tabulate
from semeval_c.evaluation.report.tables import Table
from semeval_c.models.loading import BUNDLED, locate, read_config
from semeval_c.models.saving import write_config
from semeval_c.text.prose.extraction import read_prose
from semeval_c.text.prose.verdict import reason_cannot_judge
from semeval_c.training.threshold import HumanText, held_to_rate, with_false_negatives, with_false_positives

# The test files with all-human texts, and what a report calls each subgroup of writers.
_SUBGROUPS = {
    "personal": "personal essays",
    "fiction": "fiction",
    "learners": "essays by learners of English",
    "edited": "published prose",
    "originals": "news, stories, abstracts and reviews",
    "joined": "texts joined from several pieces",
    "long": "texts of 2,000 words",
    "polished": "reflective essays and literary fiction",
}
# The subgroup that set the threshold, from `calibration/polished`, and the false positive rate that it was held to.
_THRESHOLD_SUBGROUP = "polished essays and fiction"
_THRESHOLD_RATE = 0.02
# The test files of chat models' texts, on which the false negative rate that reports quote is measured.
_CHAT_MODEL_FILES = (*FOUR_DOMAINS, "students", "passages", "whole", "recent")
# The texts of each row. With 300, a subgroup that is never flagged has an upper bound near 1%.
_TEXTS = 300
# The changes of form that a verdict must survive. The last two are what a chatbot and a careless paste leave behind.
_FORM_CHANGES: dict[str, Callable[[str], str]] = {
    "Title Case": lambda text: re.sub(r"(?<!\S)[a-z]", lambda letter: letter[0].upper(), text),
    "a space before punctuation": lambda text: re.sub(r"(?<=\w)([.,;:!?])(?= |$)", r" \1", text),
    "`[3]` after each sentence": lambda text: re.sub(r"(?<=[a-z])\.(?= |$)", " [3].", text),
    "a chatbot's citation marks": lambda text: re.sub(
        r"(?<=[a-z])\.(?= |$)", ". :contentReference[oaicite:0]{index=0}", text
    ),
    "pasted three times": lambda text: "\n\n".join([text] * 3),
}

_FLAGGED = Column("flagged", "false_alarm_rate", ".1%").with_interval
_FOUND = Column("found", "detection_rate", ".0%").with_interval
_WORD_F1 = Column("word F1", "word_f1", ".2f").with_interval
_MAE = Column("MAE", "mae", ".1f").with_interval
_COVERAGE = Column("in the 90% interval", "coverage", ".0%").with_interval
_SENTENCES = Column("sentences right", "sentence_author_accuracy", ".0%")


def _with_verdict(documents: Sequence[Document]) -> list[Document]:
    """Leave out the texts that get no verdict, which would flatter the false positive rate."""
    return [document for document in documents if not reason_cannot_judge(read_prose(document))]


def _human_texts(options: Options) -> dict[str, list[Document]]:
    return {name: _with_verdict(options.test_set(name, _TEXTS, human=True)) for name in _SUBGROUPS}


def _table_rows(options: Options) -> Iterator[tuple[str, list[Document], Column]]:
    """Yield the name, the texts and the measure of each row of the table."""

    def mixed(name: str, **fields: str) -> list[Document]:
        return options.test_set(name, _TEXTS, human=False, **fields)

    humans = _human_texts(options)
    yield "all the human texts below", list(chain(*humans.values())), _FLAGGED
    for name, texts in humans.items():
        yield f"`{name}`", texts, _FLAGGED
    positions = {"start": "at the start", "middle": "in the middle", "several": "in several places"}
    passages = {where: mixed("passages", position=position) for position, where in positions.items()}
    for where, texts in passages.items():
        yield f"`passages`, {where}", texts, _FOUND
    yield "`passages`", list(chain(*passages.values())), _WORD_F1
    yield "`long`: 100 words in 2,000", mixed("long"), _FOUND
    four_domains = [document for name in FOUR_DOMAINS for document in mixed(name)]
    for column in (_FOUND, _MAE, _COVERAGE):
        yield "four domains", four_domains, column
    for name in ("recent", "fiction", "literary"):
        yield f"`{name}`, all by a machine", mixed(name, made="whole"), _FOUND
        yield f"`{name}`, mixed", mixed(name, made="splice"), _FOUND
    for name in ("whole", "humanized", "perturbed", "paraphrased", "older", "base-models", "students", "abstracts"):
        yield f"`{name}`", mixed(name), _FOUND
    for name in ("rehearsal", "beam-proxy"):
        yield f"`{name}`, its reviews", mixed(name, domain="peer reviews"), _FOUND
    yield "`alta`", mixed("alta"), _SENTENCES
    yield "dev", options.dev(_TEXTS), _MAE


def detectors(options: Options) -> list[Table]:
    """Score the detectors at their own thresholds. A row whose file the corpus lacks is left out."""
    names = options.models or list(BUNDLED)
    systems = [options.system(f"`{Path(name).name}`", name) for name in names]
    results = [
        score(systems, {name: texts}, column.key).assign(count=f"{len(texts):,}", measure=column.heading)
        for name, texts, column in _table_rows(options)
        if texts
    ]
    # Each row holds one measure, so just one of these columns fills its cell.
    columns = [_FLAGGED, _FOUND, _WORD_F1, _MAE, _COVERAGE, _SENTENCES]
    return [tabulate("Detectors", pandas.concat(results), ["texts", "count", "measure"], columns, across="system")]


def forms(options: Options) -> list[Table]:
    """Count the verdicts that each change of form changes, to `undecided` too, on machine texts and on human ones."""
    machine_files, human_files = ("whole", "recent", "essays"), ("polished", "personal", "learners")
    test_sets = {
        "machine": [text for name in machine_files for text in options.test_set(name, _TEXTS // 3)],
        "human": [text for name in human_files for text in options.test_set(name, _TEXTS // 3, human=True)],
    }
    rows = []
    for name in options.models or BUNDLED:
        model = load(name, device=options.device)
        for author, documents in test_sets.items():
            texts = [document.text for document in _with_verdict(documents)]
            verdicts = np.array([prediction.verdict for prediction in model.stream(texts)])
            for change, apply in _FORM_CHANGES.items():
                changed = np.mean(verdicts != [prediction.verdict for prediction in model.stream(map(apply, texts))])
                rows.append({"change": change, "system": f"`{Path(name).name}`, {author} texts", "changed": changed})
    column = Column("verdicts changed", "changed", ".1%")
    return [tabulate("Changes of form", pandas.DataFrame(rows), ["change"], [column], across="system")]


def _with_false_positives(calibration: Calibration, humans: Sequence[HumanText]) -> Calibration:
    """Return the calibration with each subgroup's false positives, and the operating points. Its threshold stays."""
    calibration = with_false_positives(
        calibration, humans, "human texts of many kinds, from sources or writers not trained on"
    )
    return held_to_rate(calibration, [_THRESHOLD_SUBGROUP], _THRESHOLD_RATE)


def record(options: Options) -> list[Table]:
    """Write the error rates that `detect` quotes into each model's folder. With `--texts` they are only shown."""
    subgroups = {_SUBGROUPS[name]: texts for name, texts in _human_texts(options).items()}
    subgroups[_THRESHOLD_SUBGROUP] = _with_verdict(options.sample(options.corpus_texts("calibration", "polished")))
    if not subgroups[_THRESHOLD_SUBGROUP]:
        raise UsageError("the corpus lacks calibration/polished, which set the thresholds: run make corpus again")
    mixed = [document for name in _CHAT_MODEL_FILES for document in options.test_set(name, _TEXTS // 2)]
    results = []
    for name in options.models or BUNDLED:
        system = options.system(name, name)
        humans = []
        for subgroup, texts in subgroups.items():
            for document, answer in zip(texts, answers(system, texts), strict=True):
                humans.append(HumanText(answer.p_all_human or 0.0, subgroup, document.group, document.n_words))
        results.append(score([system], {**subgroups, "chat models' texts": mixed}, _FLAGGED.key, _FOUND.key))

        config = read_config(locate(name))
        config.calibration = with_false_negatives(
            _with_false_positives(config.calibration, humans),
            [answer.p_all_human or 0.0 for answer in answers(system, mixed)],
            "texts that a chat model wrote in whole or in part",
        )
        if options.texts is None or options.publish:
            write_config(locate(name), config)
    columns = [Column("count", "n", ",.0f"), _FLAGGED, _FOUND]
    return [tabulate("Error rates", pandas.concat(results), ["system", "texts"], columns)]
