"""Capping a list at even steps."""

import pytest

from semeval_c.files.splits import evenly_spaced


@pytest.mark.parametrize("size", [0, 1, 1499, 1500, 1501, 2999, 3000, 10_000])
def test_thinning_keeps_as_many_as_the_cap_allows_from_end_to_end(size):
    kept = evenly_spaced(range(size), 1500)
    assert len(kept) == min(size, 1500)
    assert kept == sorted(set(kept))
    assert not size or kept[-1] >= size - size / len(kept) - 1
