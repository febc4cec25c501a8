"""The numbers are those of R's survival package, for its table aml (Miller, 1981)."""

import numpy as np
import pytest

from engine.data.core.kaplan_meier import KaplanMeier, log_rank

TIMES = np.array(
    [9, 13, 13, 18, 23, 28, 31, 34, 45, 48, 161, 5, 5, 8, 8, 12, 16, 23, 27, 30, 33, 43, 45.0]
)
EVENTS = np.array([1, 1, 0, 1, 1, 0, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1], bool)
GROUPS = np.repeat([0, 1], [11, 12])
NUMBERS = np.arange(1, 24)


def test_curves_bands_and_medians_agree_with_r():
    # summary(survfit(Surv(time, status) ~ x, aml), times = c(10, 20, 30, 40))
    first, second = (KaplanMeier.of(TIMES[at == GROUPS], EVENTS[at == GROUPS]) for at in (0, 1))
    times = [10, 20, 30, 40]
    assert first.at_risk_at(times).tolist() == [10, 7, 5, 3]
    assert second.at_risk_at(times).tolist() == [8, 6, 4, 2]
    assert first.at(times) == pytest.approx([0.9090909, 0.7159091, 0.6136364, 0.3681818])
    low, high = second.band_at(times)
    assert low == pytest.approx([0.44684608, 0.36161371, 0.11483115, 0.05692155])
    assert high == pytest.approx([0.99462536, 0.94099801, 0.74082202, 0.66422366])
    np.testing.assert_equal([first.median, *first.median_interval], [31, 18, np.nan])
    np.testing.assert_equal([second.median, *second.median_interval], [23, 8, np.nan])
    np.testing.assert_equal([first.at(200), second.at(200)], [np.nan, 0])


def test_weights_agree_with_r():
    # survfit(Surv(time, status) ~ 1, aml, weights = seq(23) / 4)
    curve = KaplanMeier.of(TIMES, EVENTS, NUMBERS / 4)
    assert curve.at([10, 20, 30]) == pytest.approx([0.8007246377, 0.7194305853, 0.4665606597])
    scaled, plain = KaplanMeier.of(TIMES, EVENTS, np.full(23, 7.0)), KaplanMeier.of(TIMES, EVENTS)
    np.testing.assert_allclose(scaled.band, plain.band)


def test_the_log_rank_test_agrees_with_r():
    # survdiff(Surv(time, status) ~ x, aml), and with I(seq(23) %% 3) for x
    assert log_rank(TIMES, EVENTS, GROUPS).statistic == pytest.approx(3.396388699)
    test = log_rank(TIMES, EVENTS, NUMBERS % 3)
    assert (test.statistic, test.p_value) == pytest.approx((0.8564655452, 0.6516597086))
    assert test.expected == pytest.approx([4.563606892, 6.171735662, 7.264657446])


def test_counts_are_repeated_rows():
    counts = NUMBERS % 4 + 1
    times, events, groups = (np.repeat(each, counts) for each in (TIMES, EVENTS, GROUPS))
    counted = KaplanMeier.of(TIMES, EVENTS, counts.astype(float), counts)
    np.testing.assert_allclose(counted.band, KaplanMeier.of(times, events).band)
    assert str(log_rank(TIMES, EVENTS, GROUPS, counts)) == str(log_rank(times, events, groups))


def test_what_cannot_be_estimated_is_missing():
    empty = KaplanMeier.of(TIMES[:0], EVENTS[:0])
    assert np.isnan([empty.median, empty.at(1), *empty.band_at(1)]).all()
    assert log_rank(TIMES, EVENTS & False, GROUPS) is None
    assert log_rank(TIMES, EVENTS, GROUPS * 0) is None
