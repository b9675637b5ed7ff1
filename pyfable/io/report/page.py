"""The report of a run: one page, which needs no network and no script."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import polars as pl

from pyfable.core.arrays import Floats, Ints
from pyfable.core.errors import bad_call, whole_number
from pyfable.core.files import replacing
from pyfable.core.keys import as_labels
from pyfable.core.wording import advice
from pyfable.io.report.chart import COLOURS, Line, chart
from pyfable.io.report.markup import document, table, tag
from pyfable.io.report.totals import Totals
from pyfable.models.contract import SERIES
from pyfable.tidy.fable.fable import Fable
from pyfable.tidy.fable.hilo import confidence_levels
from pyfable.tidy.mable.mable import Mable
from pyfable.tidy.mable.responses import RESPONSE
from pyfable.tidy.review.listing import KINDS, findings, require_forecasts_of, series_of_rows
from pyfable.tidy.review.recent import Recent
from pyfable.tidy.review.words import amounts
from pyfable.tidy.table import MEAN, MODEL

SHOWN_SERIES, SHOWN_PERIODS, SHOWN_LEVELS = 50, 24, 3
LONGEST_KEY = 200  # characters
# A plot has this many periods of history, or this many horizons, unless a finding lies earlier.
HISTORY, HORIZONS = 60, 4
_CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def write_report(
    fable: Fable,
    path: str | os.PathLike[str],
    *,
    level: float | Iterable[float] = (80, 95),
    notes: str | Sequence[str] = (),
    most: int = SHOWN_SERIES,
) -> None:
    """Write one HTML page with the totals, and plots of the series that `Mable.review` lists.

    Parameters
    ----------
    level
        The prediction intervals to draw.
    notes
        Sentences for the top of the page.
    most
        How many series of the review to show. The page says how many more there are.

    Examples
    --------
    >>> fc = pf.datasets.a10().model(auto=pf.AUTO()).forecast(h=12)
    >>> fc.write_report(getfixture("tmp_path") / "run.html", notes="The run of July.")
    """
    mable, levels = fable.mable, confidence_levels(level)
    require_forecasts_of(mable, fable)
    if not len(fable):
        raise bad_call("The fable has no rows to report on.")
    # A filtered fable gets a report on its own series and models.
    series = np.unique(series_of_rows(mable, fable))
    last = mable.data.ends()[1]
    if not np.isin(np.flatnonzero(last == last.max()), series).all():
        mable = mable.take(series[series >= 0])
    mable = mable.select(fable[MODEL].unique(maintain_order=True).to_list())
    sentences = [notes] if isinstance(notes, str) else [str(note) for note in notes]
    with replacing(path) as draft:
        write_page(draft, mable, fable, levels, sentences, whole_number("most", most, least=0))


@np.errstate(all="ignore")
def write_page(
    path: Path,
    mable: Mable,
    forecasts: Fable,
    levels: Sequence[float],
    summary: Sequence[str],
    most: int = SHOWN_SERIES,
) -> None:
    """The forecasts must be those of single periods, not sums over time."""
    run = _Run(mable, forecasts, sorted(levels)[-SHOWN_LEVELS:])
    title = f"Forecasts of {mable.response}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_CONTENT_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", files(__package__).joinpath("style.css").read_text(encoding="utf-8")),
    )
    body = tag(
        "body",
        tag("h1", title),
        tag("p", run.span(), class_="faint"),
        *(tag("p", sentence) for sentence in summary),
        tag("section", *run.totals_section()),
        tag("section", *run.review_section(most)),
    )
    path.write_text(document(tag("html", head, body, lang="en")), "utf-8", errors="replace")


def _changes(now: Floats, before: Floats) -> list[str | None]:
    shares = np.where(before > 0, now / before - 1, np.nan)
    return [f"{share:+,.1%}" if np.isfinite(share) else None for share in shares]


def _periods_shown(horizon: int) -> int:
    return max(HISTORY, HORIZONS * horizon)


class _Run:
    """The sections of the page. A variant is a model in a scenario: one line of a plot."""

    def __init__(self, mable: Mable, forecasts: Fable, levels: Sequence[float]) -> None:
        self.data, self.forecasts, self.levels = mable.data, forecasts, levels
        self.models, self.interval = list(mable.models), mable.data.interval
        self.recent = Recent.of(mable)
        self.series = series_of_rows(mable, forecasts)
        self.found = findings(mable, forecasts, self.recent)
        self.now, self.keys = int(self.data.ends()[1].max()), self.data.key_data()
        rows = forecasts.to_tsibble()
        others = [name for name in rows.key if name not in mable.key]
        names = rows.key_data().select(pl.concat_str(others, separator=", ")).to_series()
        self.names = names.unique(maintain_order=True).to_list()
        numbers = names.cast(pl.Enum(self.names)).to_physical().to_numpy().astype(np.int64)
        self.variants = np.repeat(numbers, rows.lengths)

    @cached_property
    def totals(self) -> Totals:
        return Totals.of(self.recent, self.forecasts, self.series, self.variants)

    def span(self) -> str:
        first, last = map(self.interval.label, (self.data.ends()[0].min(), self.now))
        return f"{self.data.n_keys:,} series, with data from {first} to {last}."

    def _legend(self, *others: tuple[str, str]) -> Element:
        entries = [("actual", "Actual")]
        entries += [(f"c{number % COLOURS}", name) for number, name in enumerate(self.names)]
        keys = (tag("span", tag("i", class_=look), text) for look, text in (*entries, *others))
        return tag("p", *keys, class_="legend")

    def totals_section(self) -> Iterator[Element]:
        if RESPONSE in self.data.key:  # different quantities have no sum
            return
        totals = self.totals
        if not (totals.forecasts and totals.last_year.size):
            return
        yield tag("h2", "Totals")
        yield tag("p", " ".join(self._what_is_summed()), class_="faint")
        yield self._against_last_year()
        shown = _periods_shown(totals.last_year.size)
        actual = Line(totals.actual.times[-shown:], totals.actual.values[-shown:])
        yield self._legend()
        title, size = "The totals", (960, 260)
        yield chart(actual, totals.forecasts, self.interval, now=self.now, title=title, size=size)
        yield tag("details", tag("summary", "Totals by period"), *self._by_period())

    def _what_is_summed(self) -> Iterator[str]:
        counted, stopped = self.totals.counted, self.recent.behind > 0
        if counted.all():
            yield f"The sum of {counted.size:,} series." if counted.size > 1 else "One series."
        else:
            yield f"The sum of {counted.sum():,} series at the lowest level, so none counts twice."
        if count := np.count_nonzero(counted & stopped):
            yield f"Discontinued series ({count:,}) count only in the past."
        if self.totals.lacking:
            yield f"Empty forecasts, in {self.totals.lacking:,} series, add nothing."

    def _against_last_year(self) -> Element:
        """Over the periods that have a last year, or else over all."""
        totals = self.totals
        compared = ~np.isnan(totals.last_year)
        summed = compared if compared.any() else ~compared
        times = totals.forecasts[0].times[summed]
        span = " to ".join(dict.fromkeys(map(self.interval.label, times[[0, -1]])))
        sums = np.array([line.values[summed].sum() for line in totals.forecasts])
        if not compared.any():
            return table(["Model", span], zip(self.names, amounts(sums), strict=True))
        before = np.full(sums.size, totals.last_year[summed].sum())
        rows = zip(self.names, amounts(sums), amounts(before), _changes(sums, before), strict=True)
        return table(["Model", span, "A year before", "Change"], rows)

    def _by_period(self) -> Iterator[Element]:
        lines, last_year = self.totals.forecasts, self.totals.last_year
        times = self.interval.labels(self.interval.times(lines[0].times[:SHOWN_PERIODS]))
        columns = [(name, line.values) for name, line in zip(self.names, lines, strict=True)]
        columns += [] if np.isnan(last_year).all() else [("A year before", last_year)]
        cells = (amounts(values[:SHOWN_PERIODS]) for _, values in columns)
        yield table(["Period", *(name for name, _ in columns)], zip(times, *cells, strict=True))
        if (more := last_year.size - SHOWN_PERIODS) > 0:
            yield tag("p", f"Later periods, not shown: {more:,}.", class_="faint")

    def review_section(self, most: int) -> Iterator[Element]:
        yield tag("h2", "Review")
        listed = self.found[SERIES].unique(maintain_order=True).to_numpy()
        if not listed.size:
            yield tag("p", "No series needs a look.")
            return
        verb = "needs" if listed.size == 1 else "need"
        yield tag("p", f"{listed.size:,} of {self.data.n_keys:,} series {verb} a look.")
        yield self._counts()
        if most:
            intervals = " and ".join(f"{level:g}%" for level in self.levels)
            shading = [("shade", f"{intervals} intervals")] if self.levels else []
            yield self._legend(*shading, ("ring", "Outlier"))
        rows = np.flatnonzero(np.isin(self.series, listed[:most]))
        bounds = np.empty((2, 0, rows.size))
        if self.levels and rows.size:
            bounds = np.array(self.forecasts.distribution.take(rows).intervals(self.levels))
        for series in listed[:most]:
            is_own = self.series[rows] == series
            yield self._entry(series, rows[is_own], bounds[..., is_own])
        if (more := listed.size - most) > 0:
            where = advice(python=".review()", command="--review FILE")
            left_out = f"Not shown: {more:,} more series, with no larger volume. "
            yield tag("p", left_out, tag("code", where), " lists them all.", class_="more")

    def _counts(self) -> Element:
        volumes = self.recent.volumes * self.totals.counted
        has_shares = volumes.any() and RESPONSE not in self.data.key
        rows = []
        for kind in KINDS:
            series = self.found.filter(kind=kind)[SERIES].unique().to_numpy()
            if series.size:
                share = f"{volumes[series].sum() / volumes.sum():.1%}" if has_shares else None
                rows.append((kind.capitalize(), f"{series.size:,}", share))
        return table(["Finding", "Series", "Share of volume"], rows)

    def _entry(self, series: int, rows: Ints, bounds: Floats) -> Element:
        """A series of the review. Its `rows` of the forecasts have these `bounds`."""
        found = self.found.filter(pl.col(SERIES) == series)
        reasons = []
        for kind, reason, models in (
            found.group_by("kind", "reason", maintain_order=True).agg(MODEL).rows()
        ):
            whose = "" if len(models) == len(self.models) else f" ({', '.join(models)})"
            reasons.append(tag("li", tag("b", f"{kind.capitalize()}{whose}: "), reason))
        volume = amounts(self.recent.volumes[[series]])[0]
        span = "year" if self.recent.has_years else f"{self.recent.year} periods"
        text = tag(
            "div",
            self._heading(series),
            tag("p", f"Volume in the last {span}: {volume}", class_="faint"),
            tag("ul", *reasons),
        )
        return tag("article", text, self._plot(series, rows, bounds, found))

    def _heading(self, series: int) -> Element:
        parts = []
        for key in self.keys[series : series + 1]:
            label = as_labels(key).fill_null("null")[0]
            shown = label[:LONGEST_KEY] + "…" * (len(label) > LONGEST_KEY)
            parts.append(tag("span", tag("small", f"{key.name} "), shown))
        return tag("h3", *parts) if parts else tag("h3", self.forecasts.response)

    def _plot(self, series: int, rows: Ints, bounds: Floats, found: pl.DataFrame) -> Element:
        """Only the first model that has a finding gets its intervals."""
        recent = self.recent
        forecasts = self.forecasts.to_polars()[rows]
        lines = []
        times = self.interval.ordinals(forecasts[self.data.index])
        shaded = self.variants[rows][(forecasts[MODEL] == found[MODEL][0]).to_numpy()][:1]
        for variant in np.unique(self.variants[rows]) if not recent.behind[series] else ():
            own = self.variants[rows] == variant
            bands = list(zip(*bounds[..., own], strict=True)) if variant in shaded else []
            lines.append(Line(times[own], forecasts[MEAN].to_numpy()[own], variant, bands))

        start, stop = recent.y.offsets[series : series + 2]
        outliers = np.flatnonzero(recent.is_outlier[start:stop] & ("outlier" in found["kind"]))
        shown = _periods_shown(np.unique(times).size)
        if outliers.size:
            shown = max(shown, int(1.1 * (stop - start - outliers[-1])))
        if "jump" in found["kind"]:
            shown = max(shown, recent.year * 3 // 2)
        first = max(start, stop - shown)
        actual = Line(recent.ordinals(series)[first - start :], recent.y.values[first:stop])
        marked = outliers[outliers >= first - start] - (first - start)
        title, size = "The series and its forecasts", (540, 150)
        return chart(
            actual, lines, self.interval, now=self.now, title=title, size=size, marked=marked
        )
