"""Cleaning, unit-root tests, simulation and reshaping on the classic face."""

import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose, assert_array_equal

import pyfable as pf
from pyfable import classic as c

NOISE = np.random.default_rng(1).normal(size=60)
GAPPY = np.where(np.arange(60) == 20, np.nan, NOISE)
UNIT_ROOT_TESTS = [c.adf_test, c.kpss_test, c.pp_test]
OF_ONE_SERIES = [
    *UNIT_ROOT_TESTS,
    *(c.tsoutliers, c.tsclean, c.findfrequency, c.diffinv, c.subset, c.aggregate, c.easter),
]
beyond_the_table = pytest.mark.filterwarnings("ignore:The p-value is")


def air():
    return c.as_ts(pf.datasets.air_passengers())


@pytest.mark.parametrize("function", OF_ONE_SERIES)
@pytest.mark.parametrize("bad", [[], ["a", "b"], None])
def test_what_is_no_series_is_refused(function, bad):
    with pytest.raises(ValueError, match=r"\w"):
        function(bad)


@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_a_planted_outlier_is_found_in_any_units(unit):
    y = air() * unit
    y[50] *= 3
    before = y.copy()
    assert 50 in c.tsoutliers(y).index
    assert c.tsclean(y)[50] / unit == pytest.approx(air()[50], rel=0.1)
    assert_array_equal(y, before)


@pytest.mark.parametrize(
    "y",
    [[5], [1, 2], [1, 3, 2], [7] * 20, np.arange(50) * 1e6 / 3, c.ts([1, 5, 3] * 9, frequency=3)],
)
def test_short_and_exact_series_have_no_outliers(y):
    assert c.tsoutliers(y).index.size == 0
    assert_array_equal(c.tsclean(y), y)


def test_cleaning_keeps_the_seasonal_periods():
    assert c.tsclean(c.msts(GAPPY, [3, 12])).seasonal_periods == (3, 12)


@pytest.mark.parametrize("test", UNIT_ROOT_TESTS)
@pytest.mark.parametrize(
    ("y", "message"),
    [([1], "at least"), ([1, 2], "at least"), ([3] * 30, "constant"), (GAPPY, "position 20")],
)
def test_unit_root_tests_refuse_what_they_cannot_test(test, y, message):
    with pytest.raises(ValueError, match=message):
        test(y)


@pytest.mark.parametrize("test", [c.adf_test, c.pp_test, lambda y: c.kpss_test(y, "Trend")])
def test_a_straight_line_has_no_unit_root_statistic(test):
    with pytest.raises(ValueError, match="straight line"):
        test(np.arange(40) / 3)


@beyond_the_table
@pytest.mark.parametrize("test", UNIT_ROOT_TESTS)
def test_unit_root_statistics_ignore_level_and_units(test):
    for other in (NOISE * 1e-100, NOISE * 1e100, NOISE + 1e6):
        assert test(other).statistic == pytest.approx(test(NOISE).statistic)


def test_a_p_value_at_the_end_of_its_table_says_which_way_the_truth_lies():
    with pytest.warns(pf.PyfableWarning, match="smaller than the printed 0.01"):
        c.pp_test(NOISE)
    with pytest.warns(pf.PyfableWarning, match="greater than the printed 0.99"):
        c.pp_test(NOISE, "explosive")
    with pytest.warns(pf.PyfableWarning, match="greater than the printed 0.1,"):
        c.kpss_test(np.diff(NOISE))


def test_one_step_diebold_mariano_is_a_paired_t_test():
    first, second = NOISE[:30], NOISE[30:]
    ours, paired = c.dm_test(first, second), scipy.stats.ttest_rel(first**2, second**2)
    assert_allclose([ours.statistic, ours.p_value], [paired.statistic, paired.pvalue])


def test_a_negative_variance_falls_back_to_one_step():
    first, second = np.tile([3, 0.0], 10) + NOISE[:20] / 9, np.ones(20)
    with pytest.warns(pf.PyfableWarning, match="bartlett"):
        test = c.dm_test(first, second, h=2)
    assert test.statistic == c.dm_test(first, second).statistic
    assert test.parameter["Forecast horizon"] == 1


def test_missing_pairs_of_errors_are_no_evidence():
    first, second = np.asarray(NOISE), np.asarray(NOISE)[::-1] * 2
    padded = (np.append([np.nan] * 9, errors) for errors in (first, second))
    assert c.dm_test(*padded).p_value == c.dm_test(first, second).p_value


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: c.tsoutliers([np.nan] * 5), "missing"),
        (lambda: c.tsclean(NOISE, iterate=0), "iterate"),
        (lambda: c.tsclean(NOISE, lambda_=0), "lambda_"),
        (lambda: c.adf_test(NOISE, k=28), "lower `k`"),
        (lambda: c.dm_test(NOISE, NOISE[1:]), "pairs"),
        (lambda: c.dm_test(NOISE, -NOISE), "constant"),
        (lambda: c.dm_test([1], [2]), "at least 2"),
        (lambda: c.dm_test(GAPPY, NOISE * 2), "missing between"),
        (lambda: c.dm_test(NOISE, NOISE * 2, h=60), "`h`"),
        (lambda: c.dm_test(NOISE, NOISE * 2, power=0), "positive"),
        (lambda: c.arima_sim({"ar": [0.5, 0.5]}, 9), "not stationary"),
        (lambda: c.arima_sim({"ar": np.nan}, 9), "missing"),
        (lambda: c.arima_sim({"sd": 2}, 9), "'sd'"),
        (lambda: c.arima_sim({"order": (2, 0, 0), "ar": 0.5}, 9), r"\(1, d, 0\)"),
        (lambda: c.arima_sim({"ma": 0.5}, 9, n_start=0), "n_start"),
        (lambda: c.arima_sim({}, 9, innov=[1, 2]), "9 innovations"),
        (lambda: c.arima_sim({}, 0), "`n`"),
        (lambda: c.diffinv(NOISE, lag=2, xi=1), "xi"),
        (lambda: c.subset(air(), start=0), "from 1 to 144"),
        (lambda: c.subset(air(), month=1, end=9), "one of"),
        (lambda: c.subset(air(), month="Ju"), "june"),
        (lambda: c.subset(air(), month=[]), "No observation"),
        (lambda: c.subset(air(), quarter=1), "frequency of 4"),
        (lambda: c.subset(air(), [1, 2]), "True or False"),
        (lambda: c.subset(NOISE, season=1), "no seasons"),
        (lambda: c.aggregate(air(), 5), "cannot be aggregated"),
        (lambda: c.aggregate(air()[:11]), "takes 12"),
        (lambda: c.aggregate(air(), FUN=np.sort), "one number"),
        (lambda: c.findfrequency([4] * 9), "constant"),
        (lambda: c.findfrequency([np.nan, 1, 2]), "at least 3"),
        (lambda: c.easter(NOISE), "4 or 12"),
    ],
)
def test_bad_calls_say_what_is_wrong(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_simulated_series_has_its_models_autocorrelation():
    c.set_seed(1)
    y = c.arima_sim({"ar": 0.6, "ma": 0.3}, 50_000).values
    expected = (1 + 0.6 * 0.3) * (0.6 + 0.3) / (1 + 2 * 0.6 * 0.3 + 0.3**2)
    assert np.corrcoef(y[1:], y[:-1])[0, 1] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("lag", "differences"), [(1, 1), (12, 1), (5, 3)])
def test_diffinv_undoes_diff(lag, differences):
    y = air()
    back = c.diffinv(c.diff(y, lag, differences), lag, differences, y[: lag * differences])
    assert_array_equal(back, y)
    assert back.start == y.start


def test_findfrequency_finds_a_cycle_and_none_in_a_line():
    assert c.findfrequency(50 * np.sin(np.arange(60) * 2 * np.pi / 7) + NOISE) == 7
    assert c.findfrequency(np.arange(60) * 1e20 / 3) == 1


def test_easter_is_shared_out_wherever_the_series_starts_and_ends():
    # Easter Sunday was on 1 April in 2018, on 31 March in 2024, and later in April in between.
    whole = c.easter(c.ts(np.zeros(84), 2018, frequency=12))
    assert np.flatnonzero(whole).tolist() == [2, 3, 15, 27, 39, 51, 63, 74]
    for part in (whole[3:], whole[:3], whole[3:75]):
        assert_array_equal(c.easter(part), part)
    assert c.easter(whole, easter_mon=True).values[74:76].tolist() == [0.75, 0.25]
