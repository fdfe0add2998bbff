"""Choosing how a model's word evidence is read, on held-out texts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.decoding.chain import Chain
from semeval_c.text.document import Document

Case = tuple[Document, Estimate]
_TAIL = 0.05


def fit_chain(cases: Sequence[Case]) -> Chain:
    """The allowance for length.

    If the human texts' log odds have an exponential tail, each e-fold of length makes a false alarm e times as
    likely, and raising the threshold by the tail's mean excess undoes that.
    """
    chain = Chain()
    odds = np.sort([chain.strongest_stretch(e) for d, e in cases if d.all_human])[::-1]
    if (tail := int(_TAIL * len(odds))) < MIN_TEXTS // 2:
        return chain
    return replace(chain, length_penalty=round(max(float(odds[:tail].mean() - odds[tail]), 1.0), 4))
