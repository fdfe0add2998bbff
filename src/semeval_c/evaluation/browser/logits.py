"""Reads the `word_logits` of a prediction file, and packs them for the error browser's heat map.

A word's logit is its log odds of being machine-written. The page holds one for every word of every text and system, so
each is quantized to a signed byte, and a text's bytes are written in Base64. `templates/data.js` unpacks them.
"""

import base64
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semeval_c.evaluation.answers import WORD_LOGITS, Answer, Gold
from semeval_c.evaluation.reading import answers_from_rows
from semeval_c.files.jsonl import InputRow
from semeval_c.progress import log

# A byte then reaches 12.7 either way, which is odds of 300,000 to 1, in steps finer than the eye tells colours apart.
LOGIT_STEP = 0.1
_MAX_STEPS = 127


def _pack(values: object, n_words: int) -> str | None:
    """Return one text's logits in Base64, or None unless they are a list with a number for each word."""
    try:
        logits = np.array(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        return None
    if logits.shape != (n_words,):
        return None
    logits[np.isnan(logits)] = 0  # A null or a NaN favours neither author.
    limit = _MAX_STEPS * LOGIT_STEP
    steps = logits.clip(-limit, limit) / LOGIT_STEP
    return base64.b64encode(steps.round().astype(np.int8).tobytes()).decode()


def answers_with_logits(rows: Sequence[InputRow], gold: Sequence[Gold]) -> list[Answer]:
    """Turn prediction rows, which are in the gold's order, into `Answer`s that hold the rows' packed logits.

    Logits of another tokenization would colour the wrong words, so they are left out, with a warning.
    """
    answers = []
    faulty_rows = []
    for answer, row, gold_row in zip(answers_from_rows(rows, gold), rows, gold, strict=True):
        values = row.values.get(WORD_LOGITS)
        if values is None or gold_row.n_words is None:
            answers.append(answer)
            continue
        packed = _pack(values, gold_row.n_words)
        if packed is None:
            faulty_rows.append(row)
        answers.append(replace(answer, packed_logits=packed))
    if faulty_rows:
        fault = f'{WORD_LOGITS} is not a list with one number for each word of text.split(" ")'
        count = f"{len(faulty_rows):,} of the {len(rows):,} rows"
        log.warning(faulty_rows[0].error(f"{fault} (in {count}); those texts get no heat map."))
    return answers
