"""Replacements for the organisers' `scorer.py` and `format_checker.py`, which the scripts in `scorer/` call.

They keep the organisers' flags and log lines, and the same MAE, but refuse missing, unknown and repeated ids.
"""

import argparse
import sys
from pathlib import Path

from semeval_c.cli.running import running
from semeval_c.errors import SemevalError
from semeval_c.evaluation.check import align, check, read_predictions
from semeval_c.evaluation.reading import answers_from_rows, read_gold
from semeval_c.evaluation.tally import tally
from semeval_c.files.jsonl import source_name
from semeval_c.progress import log


def scorer() -> None:
    """Log the MAE of a prediction file, and the sentence measures if the gold file has texts."""
    parser = argparse.ArgumentParser(description="Score a subtask C prediction file.")
    parser.add_argument("-g", "--gold_file_path", type=Path, required=True, help="the labelled JSONL file")
    parser.add_argument("-p", "--pred_file_path", type=Path, required=True, help="the prediction file")
    arguments = parser.parse_args()
    with running(organisers=True):
        gold = read_gold(arguments.gold_file_path)
        # No CSV, because the next line vouches for the file as an upload.
        rows = read_predictions(arguments.pred_file_path, csv=False)
        gold_ids = [row.id for row in gold]
        aligned = align(rows, gold_ids, source_name(arguments.pred_file_path), source_name(arguments.gold_file_path))
        scored = tally(gold, answers_from_rows(aligned, gold))
        log.info("Prediction file format is correct")
        log.info(f"Number of samples: {scored.n}")
        log.info(f"Mean Absolute Error={scored.value('mae'):.5f}")
        if scored.value("sentence_mae") is not None:
            log.info(f"Sentence accuracy={scored.value('sentence_accuracy'):.5f}")
            log.info(f"Adjacent sentence accuracy={scored.value('adjacent_accuracy'):.5f}")
            log.info(f"Sentence MAE={scored.value('sentence_mae'):.5f}")


def format_checker() -> None:
    """Check every file named, and exit with the worst file's code."""
    parser = argparse.ArgumentParser(description="Check subtask C prediction files or zips.")
    parser.add_argument("-p", "--pred_files_path", type=Path, nargs="+", required=True, help="the files to check")
    paths = parser.parse_args().pred_files_path
    exit_code = 0
    with running(organisers=True):
        for path in paths:
            try:
                log.info(f"{path}: the format is correct ({check(path)} predictions)")
            except SemevalError as error:
                log.error(str(error))
                exit_code = max(exit_code, error.exit_code)
    sys.exit(exit_code)
