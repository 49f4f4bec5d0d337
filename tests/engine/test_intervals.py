import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ipd_core as ipd

A, B = np.random.default_rng(0).normal(size=12), np.random.default_rng(1).normal(1, 3, size=7)


def test_intervals_agree_with_scipy():
    assert ipd.mean_interval(A)[1:] == pytest.approx(stats.ttest_1samp(A, 0).confidence_interval())
    welch = stats.ttest_ind(A, B, equal_var=False).confidence_interval()
    assert ipd.difference_interval(A, B) == pytest.approx((A.mean() - B.mean(), *welch))


def test_a_summary_keeps_the_order_of_its_groups():
    frame = pd.DataFrame({"group": ["z"] * 12 + ["a"] * 7, "score": [*A, *B]})
    summary = ipd.summarise(frame, "group", "score").set_index("group")
    assert list(summary.index) == ["z", "a"]
    assert tuple(summary.loc["a"]) == pytest.approx(ipd.mean_interval(B))


def test_one_game_gives_no_interval_and_no_spread_gives_a_point():
    assert np.isnan(ipd.mean_interval([2]).low)
    assert np.isnan(ipd.difference_interval([2], [1, 1]).high)
    assert ipd.difference_interval([2, 2], [1, 1]) == (1, 1, 1)


def test_turns_of_one_game_are_not_taken_for_independent():
    accuracy = ipd.model_opponents("Major5", turns=20, repetitions=4, seed=1)
    by_turns, by_games = (
        ipd.summarise(t, "sampling", "test_accuracy") for t in (accuracy, ipd.game_means(accuracy))
    )
    pd.testing.assert_frame_equal(by_turns, by_games, check_exact=False)
