"""Metrics and their intervals, apart from any layer."""

import numpy as np
import pytest
from pytest import approx

from historical_recon.validation.accuracy import accuracy, auc_interval, share_interval


def test_wilsons_interval_matches_newcombes_worked_examples():
    assert share_interval(81 / 263, np.ones(263)) == approx((0.2553, 0.3662), abs=1e-4)
    assert share_interval(0, np.ones(20)) == approx((0, 0.1611), abs=1e-4)


def test_one_heavy_segment_counts_as_few():
    # (1 + 1 + 4)² / (1 + 1 + 16) is 2.
    assert share_interval(0.5, np.array([1.0, 1, 4])) == approx(share_interval(0.5, np.ones(2)))


def test_the_auc_interval_of_one_pair_is_wilsons_for_one_trial():
    # The variance is then t(1 - t), so the lower limit of a perfect ranking is 1 / (1 + 1.96²).
    assert auc_interval(1, 1, 1) == approx((0.2065, 1), abs=1e-3)


@pytest.mark.parametrize("spread", [0, 0.7])
def test_intervals_hold_the_truth_about_95_times_in_100(spread):
    random = np.random.default_rng(0)

    def draw(count):
        truth = random.random(count) < 0.45
        score = random.normal(1.8 * truth)
        return accuracy(truth, score > 0.9, score, random.lognormal(0, spread, count))

    truth, samples = draw(200_000), [draw(150) for _ in range(200)]
    for name in ("precision", "recall", "f1", "auc"):
        held = np.mean([low <= truth[name] <= high for low, high in (one[f"{name}_interval"] for one in samples)])
        assert 0.91 <= held <= 0.995, name
