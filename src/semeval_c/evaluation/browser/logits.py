"""Reads the `word_logits` of a prediction file, and packs them for the error browser's heat map.

A word's logit is its log odds of being machine-written. The page holds one for every word of every text and system, so
each is quantized to a signed byte, and a text's bytes are written in Base64. `templates/data.js` unpacks them.
"""

import base64
from collections.abc import Sequence

import numpy as np

from semeval_c.evaluation.answers import WORD_LOGITS, Gold
from semeval_c.files.jsonl import InputRow
from semeval_c.progress import log

# A byte then reaches 12.7 either way, which is odds of 300,000 to 1, in steps finer than the eye tells colours apart.
LOGIT_STEP = 0.1
_MAX_STEPS = 127


def _pack(values: object, n_words: int | None) -> str | None:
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


def packed_word_logits(rows: Sequence[InputRow], gold: Sequence[Gold]) -> list[str | None]:
    """Return the packed logits of each prediction row, or None where it has none. The rows are in the gold's order.

    Logits of another tokenization would colour the wrong words, so they are left out, with a warning.
    """
    packed = []
    faulty_rows = []
    for row, gold_row in zip(rows, gold, strict=True):
        values = row.values.get(WORD_LOGITS)
        packed.append(None if values is None else _pack(values, gold_row.n_words))
        if values is not None and packed[-1] is None:
            faulty_rows.append(row)
    if faulty_rows:
        fault = f'{WORD_LOGITS} is not a list with one number for each word of text.split(" ")'
        count = f"{len(faulty_rows):,} of the {len(rows):,} rows"
        log.warning(faulty_rows[0].error(f"{fault} (in {count}); those texts get no heat map."))
    return packed
