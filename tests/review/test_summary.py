import random

import pytest
from scipy.stats import binomtest

from incong.review.summary import compute_rate


def test_wilson_interval_equals_scipy():
    rng = random.Random(0)
    for total in (1, 2, 7, 100, 100_000):
        for count in (0, rng.randint(0, total), total):
            rate = compute_rate(count, total)
            assert (rate.low, rate.high) == pytest.approx(tuple(binomtest(count, total).proportion_ci(method="wilson")))
            assert 0 <= rate.low <= rate.value <= rate.high <= 1
