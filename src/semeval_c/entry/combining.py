"""Ensembles prediction files, for `combine`: each text gets the median or the mean of its labels.

The median is the default, since one system's gross error does not move it. The result is a prediction file like any
other, or the competition's upload.
"""

import json
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from semeval_c.entry.upload import write_upload
from semeval_c.evaluation.check import align, out_of_range, read_predictions
from semeval_c.files.jsonl import source_name, write_rows
from semeval_c.files.outputs import OutputFile
from semeval_c.text.document import Id

Method = Literal["median", "mean"]


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() in (".csv", ".tsv")


def is_upload(path: Path) -> bool:
    """Return whether an output's name asks for the competition's zip."""
    return path.suffix.lower() == ".zip"


def combined_rows(paths: Sequence[Path], method: Method) -> list[dict[str, Any]]:
    """Return an id and a label for each text. Every file must have the same ids, in any order.

    The ids and their order are those of the first file that is not CSV, since in CSV the id 12 has become "12".
    A label halfway between two words is rounded to the even one, so that the ensemble is neither early nor late.
    """
    paths = sorted(paths, key=_is_csv)
    ids: list[Id] = []
    labels_by_file = []
    for path in paths:
        predictions = read_predictions(path)
        if not ids:
            ids = [row.id for row in predictions.values()]
        rows = align(predictions, ids, source_name(path), source_name(paths[0]))
        # A system may write -1 for "no boundary", which must not be averaged as if it were a word.
        if error := out_of_range(rows, [None] * len(rows)):
            raise error
        labels_by_file.append([row.label for row in rows])
    average = statistics.median if method == "median" else statistics.fmean
    labels_by_text = zip(*labels_by_file, strict=True)
    return [
        {"id": text_id, "label": round(average(labels))} for text_id, labels in zip(ids, labels_by_text, strict=True)
    ]


def combine_files(paths: Sequence[Path], output: OutputFile, method: Method) -> int:
    """Write the combined predictions as JSONL, or as the upload if the output is a zip. Return their number."""
    rows = combined_rows(paths, method)
    if is_upload(output.path):
        write_upload(output, "".join(f"{json.dumps(row)}\n" for row in rows).encode())
    else:
        write_rows(output, rows)
    return len(rows)
