import numpy as np
import pytest
from scipy.sparse import csr_array

from incong.features import lexicon
from incong.features.tokens import concatenate_ranges, lengths_to_offsets, sum_row_groups
from incong.plugins.registry import get_registry


@pytest.mark.parametrize("seed", range(5))
def test_array_helpers_match_python_loops(seed):
    rng = np.random.default_rng(seed)
    starts, lengths = rng.integers(50, size=12), rng.integers(4, size=12)
    expected = [index for start, length in zip(starts, lengths, strict=True) for index in range(start, start + length)]
    assert concatenate_ranges(starts, lengths).tolist() == expected
    matrix = rng.integers(3, size=(lengths.sum(), 4))
    expected_sums = [group.sum(0) for group in np.split(matrix, lengths_to_offsets(lengths)[1:-1])]
    np.testing.assert_array_equal(sum_row_groups(csr_array(matrix), lengths).toarray(), expected_sums)


def test_cache_eviction_does_not_change_tokens(monkeypatch):
    english, texts = get_registry().get_language("en"), ["Dr. Pell's ferry isn't late.", "", "Fares: 3,000 (or two)!"]
    expected = lexicon.Lexicon(english).encode(texts)
    monkeypatch.setattr(lexicon, "_MAX_CACHE_ENTRIES", 2)
    actual = lexicon.Lexicon(english).encode(texts)
    assert (actual.codes.tolist(), actual.starts.tolist()) == (expected.codes.tolist(), expected.starts.tolist())
