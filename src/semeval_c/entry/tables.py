"""Lays out the results of `make score` as a system paper's two tables.

The first has a row for each system: the entry, the baselines, and the published results. The second gives the MAE of
each domain and generator, with a column for each system that was scored here.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.published import Published
from semeval_c.evaluation.reading import origin_fields
from semeval_c.evaluation.report.columns import MAE, tabulate
from semeval_c.evaluation.report.tables import MISSING, Table, number
from semeval_c.evaluation.results import Trial, evaluate
from semeval_c.evaluation.subsets import split_by
from semeval_c.evaluation.tally import tally
from semeval_c.files import official


def systems_table(scores: Table, training_rows: Sequence[int | None], published: Published | None) -> Table:
    """Add to the first table of `score` how many rows each system trained on, and then the published results."""
    _, *measures = scores.columns
    rows = []
    for (system, *cells), n_rows in zip(scores.rows, training_rows, strict=True):
        # `str` drops the bold, which marks the best of our systems and would pass for the best of all.
        rows.append([system, number(n_rows, 0), *map(str, cells)])
    note = scores.note
    if published:
        for system, mae in published.mae_by_system.items():
            cells = [number(mae) if measure == MAE.heading else MISSING for measure in measures]
            rows.append([f"* {system}", number(official.TRAIN.rows, 0), *cells])
        note += f"\n* Published {published.split} figures. Their teams had all the official training rows. "
        note += published.caveats
    return Table(scores.title, ["system", "training rows", *measures], rows, note)


def _origin_subsets(gold: Sequence[Gold]) -> list[tuple[str | None, str | None, list[int]]]:
    """Return each subset's domain, generator and text indexes. None stands for every domain, or every generator.

    All the texts come first; then each domain, with its generators below it; then each generator over all domains.
    Where two of these hold the same texts, only the more exact name is kept.
    """
    fields = origin_fields(gold)
    names: dict[tuple[int, ...], tuple[str | None, str | None]] = {tuple(range(len(gold))): (None, None)}
    by_domain = split_by(gold, "domain") if "domain" in fields else {}
    by_generator = split_by(gold, "generator") if "generator" in fields else {}
    for domain, indexes in by_domain.items():
        names[tuple(indexes)] = (domain, None)
        if by_generator:
            for generator, places in split_by([gold[index] for index in indexes], "generator").items():
                names[tuple(indexes[place] for place in places)] = (domain, generator)
    for generator, indexes in by_generator.items():
        if not by_domain or tuple(indexes) not in names:
            names[tuple(indexes)] = (None, generator)
    return [(domain, generator, list(indexes)) for indexes, (domain, generator) in names.items()]


def origin_table(gold: Sequence[Gold], answers_by_system: Mapping[str, Sequence[Answer]]) -> Table | None:
    """Return the MAE by domain and generator, or None if the gold has neither field."""
    fields = origin_fields(gold)
    if not fields:
        return None
    labels_only = [replace(row, document=None) for row in gold]  # MAE needs no text, and the other measures are slow.
    runs = {system: tally(labels_only, answers) for system, answers in answers_by_system.items()}
    trials = []
    for domain, generator, indexes in _origin_subsets(gold):
        subset = {"domain": domain, "generator": generator, "texts": number(len(indexes), 0)}
        trials += [Trial({**subset, "system": system}, [run.take(indexes)]) for system, run in runs.items()]
    results = evaluate(trials, measures=["mae"], with_interval=()).table
    table = tabulate(f"MAE by {' and '.join(fields)}", results, [*fields, "texts"], [MAE], across="system")
    return replace(table, n_name_columns=len(fields))
