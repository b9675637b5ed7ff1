"""The checks of a review. Each finds what is both large and more than chance would give."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import betaln

from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.panel import Panel
from pyfable.core.time.interval import NANOSECONDS_IN
from pyfable.tidy.review.recent import Recent
from pyfable.tidy.review.words import amounts, either, percentages, periods

UNLIKELY_RUN = 0.003
STANDARD_ERRORS = 3.5
JUMP, JUMP_BEYOND_GROWTH = 1.5, 1.25  # ratios, either way up
SHORTEST_JUMP = 13 / 364  # of a year. A holiday or the weather moves the total of fewer days.
BIAS = 0.1
WORSE = 1.25  # a ratio of root mean squared errors
LEAST_VALUES, LEAST_FOR_BIAS = 8, 12


class Finding(NamedTuple):
    series: Ints
    reasons: pl.Series

    @classmethod
    def of(cls, series: Ints, template: str, *parts: pl.Series) -> "Finding":
        columns = pl.DataFrame([part.alias(str(place)) for place, part in enumerate(parts)])
        return cls(series, columns.select(pl.format(template, *columns.columns)).to_series())


def discontinued(recent: Recent) -> Finding:
    series = np.flatnonzero(recent.behind > 0)
    last = recent.labels(recent.data.offsets[series + 1] - 1)
    return Finding.of(series, "no rows after {}", last)


def _unusual_runs(recent: Recent, marked: Bools, known: Bools) -> tuple[Ints, Bools]:
    """How many marked periods end each series, and whether its past makes that unlikely.

    The chance is that of a beta-binomial with Jeffreys' prior. A series that has had as long a run
    before is excused, which covers seasons without sales.
    """
    y, places = recent.y, np.arange(marked.size)
    # The place of the latest value that is not marked, or the place before the series.
    anchors = np.maximum.accumulate(np.where(known & ~marked, places, y.spread(y.offsets[:-1]) - 1))
    tally = np.concatenate([[0], np.cumsum(known & marked)])
    so_far = tally[1:] - tally[anchors + 1]
    last = y.offsets[1:] - 1
    is_earlier = places <= y.spread(anchors[last])
    longest = np.maximum.reduceat(so_far * is_earlier, y.offsets[:-1])
    run, others = so_far[last], y.sums(known & ~marked) + 0.5
    earlier = y.sums(known & marked) - run + 0.5
    chance = np.exp(betaln(earlier + run, others) - betaln(earlier, others))
    return run, (run > longest) & (chance < UNLIKELY_RUN)


def trailing_zeros(recent: Recent) -> Finding:
    y, values = recent.y, recent.launched
    run, is_unusual = _unusual_runs(recent, values == 0, ~np.isnan(values))
    sales = np.where(values == 0, np.nan, recent.without_outliers)
    # One zero is enough in a series that stays far from zero.
    is_steady = (y.counts(sales) >= LEAST_VALUES) & (y.sums(values == 0) == run)
    is_steady &= y.means(sales) > STANDARD_ERRORS * recent.noise(sales)
    never_sold = run == y.counts(values)
    series = np.flatnonzero((run > 0) & (never_sold | recent.is_amount & (is_unusual | is_steady)))
    return Finding.of(series, "zero for the last {}", periods(run[series], recent.interval))


def trailing_nulls(recent: Recent) -> Finding:
    is_null = np.isnan(recent.y.values)
    seen = np.cumsum(~is_null)
    has_begun = seen > recent.y.spread((seen - ~is_null)[recent.y.offsets[:-1]])
    run, is_unusual = _unusual_runs(recent, is_null, has_begun)
    is_first_run = (run > 0) & (recent.y.sums(is_null & has_begun) == run)
    is_empty = recent.y.counts(recent.y.values) == 0
    run = np.where(is_empty, recent.y.lengths, run)
    series = np.flatnonzero(is_unusual | is_first_run | is_empty)
    return Finding.of(series, "no value for the last {}", periods(run[series], recent.interval))


def outliers(recent: Recent, explained: Floats | None) -> Finding:
    """Names the latest. Those that a model's regressors have `explained` are left out."""
    y, at = recent.y, np.flatnonzero(recent.is_outlier)
    usual = y.means(recent.without_outliers)[y.series_at(at)]
    if explained is not None:
        kept = ~(np.abs(y.values[at] - explained[at]) < np.abs(y.values[at] - usual) / 2)
        at, usual = at[kept], usual[kept]
    series, first, counts = np.unique(y.series_at(at), return_index=True, return_counts=True)
    latest = first + counts - 1
    more = " (the latest of " + amounts(counts.astype(np.float64)) + ")"
    return Finding.of(
        series,
        "{} in {}, where the average is {}{}",
        amounts(y.values[at[latest]]),
        recent.labels(recent.rows[at[latest]]),
        amounts(usual[latest]),
        more.scatter(np.flatnonzero(counts == 1), ""),
    )


class Baseline(NamedTuple):
    """What is usual between a series and its own year before."""

    growth: Floats
    noise: Floats  # of one period's difference

    @classmethod
    def of(cls, recent: Recent) -> "Baseline":
        y, year, values = recent.y, recent.year, recent.without_outliers
        before = recent.lagged(values, year)
        differences = values - before
        is_past = ~np.isnan(differences) & (recent.ages >= year)
        growth = y.sums(values * is_past) / y.sums(before * is_past)
        # With few differences to go by, the season has to count as noise.
        noise = np.sqrt(2) * recent.noise(values)
        noise = np.where(y.counts(differences) > LEAST_VALUES, recent.noise(differences), noise)
        return cls(
            np.where(np.isfinite(growth), growth, 1),
            np.where(y.counts(values) >= LEAST_VALUES, noise, np.nan),
        )


def _jump(
    recent: Recent, usual: Baseline, now: Panel, before: Floats, distances: Ints, template: str
) -> Finding:
    """Totals of the periods that have a value both `now` and a year `before`.

    `distances` count from 1, backwards or forwards from the end of the series.
    """
    differences = now.values - before
    is_paired, count = ~np.isnan(differences), now.counts(differences)
    total, earlier = now.sums(now.values * is_paired), now.sums(before * is_paired)
    margin = STANDARD_ERRORS * usual.noise * np.sqrt(count)

    def departs(expected: Floats, ratio: float) -> Bools:
        is_large = (total >= ratio * expected) | (ratio * total <= expected)
        return is_large & (np.abs(total - expected) > margin)

    jumps = departs(earlier, JUMP) & departs(earlier * usual.growth, JUMP_BEYOND_GROWTH)
    is_long_enough = recent.has_years & (count >= recent.year * SHORTEST_JUMP)
    series = np.flatnonzero(jumps & recent.is_amount & is_long_enough)
    reach = _farthest(now, distances, is_paired)[series]
    part = (amounts(count[series]) + " of ").scatter(np.flatnonzero(count[series] == reach), "")
    span = periods(reach, recent.interval)
    return Finding.of(
        series, template, amounts(total[series]), part, span, amounts(earlier[series])
    )


def _farthest(layout: Panel, distances: Ints, among: Bools) -> Ints:
    rows, farthest = np.flatnonzero(among), np.zeros(len(layout), np.int64)
    np.maximum.at(farthest, layout.series_at(rows), distances[rows])
    return farthest


def jump(recent: Recent, usual: Baseline) -> Finding:
    now = recent.y.with_values(recent.latest(recent.without_outliers, max(recent.year // 4, 1)))
    before = recent.lagged(recent.without_outliers, recent.year)
    template = "{} in {}the last {}, against {} last year"
    return _jump(recent, usual, now, before, recent.ages + 1, template)


def forecast_jump(recent: Recent, usual: Baseline, means: Panel, steps: Ints) -> Finding:
    """`steps` says how far ahead each of the `means` lies."""
    y, age = recent.y, recent.year - steps
    is_known = (age >= 0) & (steps > 0) & (age < means.spread(y.lengths))
    places = np.where(is_known, means.spread(y.offsets[1:]) - 1 - age, 0)
    before = np.where(is_known, recent.without_outliers[places], np.nan)
    template = "{} forecast for {}the next {}, against {} last year"
    return _jump(recent, usual, means, before, steps, template)


def bias(recent: Recent, fitted: Floats) -> Finding:
    y, excess = recent.y, fitted - recent.without_outliers
    latest = recent.latest(excess, max(recent.year, LEAST_FOR_BIAS))
    count, mean = y.counts(latest), y.means(latest)
    share = mean / y.means(np.where(np.isnan(latest), np.nan, np.abs(recent.without_outliers)))
    # Intermittent demand can have a year of equal errors, so the longer past has a say.
    spread = np.maximum(np.sqrt(y.variances(latest)), recent.noise(excess))
    is_sure = (count >= LEAST_VALUES) & (np.abs(mean) * np.sqrt(count) > STANDARD_ERRORS * spread)
    series = np.flatnonzero(is_sure & (np.abs(share) >= BIAS) & np.isfinite(share))
    return Finding.of(
        series,
        "one-step forecasts were {} too {} over the last {}",
        percentages(np.abs(share[series])),
        either(share[series] > 0, "high", "low"),
        periods(_farthest(y, recent.ages + 1, ~np.isnan(latest))[series], recent.interval),
    )


def worse_than_naive(recent: Recent, fitted: Floats) -> Finding:
    """Within a day the last value is hard to beat for one step, but of no use for a plan."""
    y, values, season = recent.y, recent.without_outliers, recent.interval.period
    is_clock = recent.interval.unit in NANOSECONDS_IN
    ratios = []
    for lag in (season if is_clock else 1, season):
        ours, theirs = np.abs(values - fitted), np.abs(values - recent.lagged(values, lag))
        loss = ours - theirs
        count, is_paired = y.counts(loss), ~np.isnan(loss)
        is_sure = y.means(loss) * np.sqrt(count) > STANDARD_ERRORS * np.sqrt(y.variances(loss))
        # Errors of rounding are no loss, even beside a perfect naive forecast.
        is_sure &= (count >= LEAST_VALUES) & (y.means(loss) > 1e-3 * y.means(np.abs(values)))
        ratio = np.sqrt(y.sums(ours**2 * is_paired) / y.sums(theirs**2 * is_paired))
        ratios.append(np.where(is_sure, ratio, 0))
    worst: Floats = np.maximum(*ratios)
    series = np.flatnonzero(worst >= WORSE)
    times = (amounts(np.round(worst[series], 1)) + " times").scatter(
        np.flatnonzero(np.isinf(worst[series])), "far above"
    )
    is_seasonal = (ratios[1] >= worst)[series] & (season > 1)
    return Finding.of(
        series,
        "one-step errors are {} those of the {} forecast",
        times,
        either(is_seasonal, "seasonal naive", "naive"),
    )
