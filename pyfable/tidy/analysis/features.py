"""A table of features, with a row for each series of a tsibble."""

from __future__ import annotations

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from pyfable.core.context import Context
from pyfable.core.errors import bad_call, listing, warn
from pyfable.core.keys import describe_series
from pyfable.core.options import matches_r
from pyfable.core.panel import Panel
from pyfable.models.design.clock import Clock
from pyfable.stats.features.basic import WHY_UNDEFINED
from pyfable.stats.series import moments
from pyfable.tidy.analysis.correlations import require_tsibble
from pyfable.tidy.keys import keyed
from pyfable.tidy.table import Summary
from pyfable.tidy.tsibble.frame_verbs import with_positions
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.measured import measured

if TYPE_CHECKING:
    from pyfable.tidy.tsibble.tsibble import Tsibble

Feature = Callable[..., Any] | pl.Expr
_SERIES = "(series)"


def features(
    data: Tsibble, column: Any = None, features: Any = None, **options: Any
) -> pl.DataFrame:
    """Describe each series by a row of numbers.

    Parameters
    ----------
    column
        A column, an R expression such as "log(y)", or a polars one. With a list of names, each
        is the prefix of its features. It can be left out if there is one measured column.
    features
        One of the following, a list of them, or a dict whose keys name their results.

        - A feature such as `feat_stl` or `ljung_box`.
        - A polars expression that aggregates columns of the data, within each series.
        - A function of one series' values, a numpy array with NaN for nulls. It returns one
          value, or several in a dict or a list.
    **options
        Each goes to the features that have a parameter of its name. `period` is the index's
        seasonal period unless it is given, as a number or as text such as "1 week".

    Notes
    -----
    R equivalent: ``fabletools::features``. A feature that a series lacks is null, and one
    warning sums those up.

    Examples
    --------
    >>> a10 = pf.datasets.a10()
    >>> a10.features("Cost", pf.ljung_box, lag=6).columns
    ['lb_stat', 'lb_pvalue']
    >>> a10.features("Cost", {"months": pl.len(), "peak": np.argmax}).row(0, named=True)
    {'months': 204, 'peak': 198}
    """
    require_tsibble(data, "features")
    several = isinstance(column, list | tuple) and all(isinstance(name, str) for name in column)
    if features is None and not (several or isinstance(column, str)):
        column, features = None, column
    wanted = list(_flatten(features, ""))
    if not wanted or not (isinstance(column, str | pl.Expr | None) or (several and column)):
        raise bad_call("Name a column and a feature.", 'as in `data.features("y", pf.feat_stl)`.')
    accepted = {name for _, feature in wanted for name in _parameters(feature)}
    unused = sorted(set(options) - accepted)
    if unused and not any(_is_open_ended(feature) for _, feature in wanted):
        raise bad_call(
            f"None of these features takes `{unused[0]}`.",
            f"they take {listing(sorted(accepted - {'cycle'}), 40) or 'no options'}.",
        )

    run, results = _Run(data, options), []
    sources: Any = column if several else [column]
    for number, source in enumerate(sources):
        needed = source is not None or any(callable(feature) for _, feature in wanted)
        values = measured(data, source, "features")[1] if needed else ""
        for name, feature in wanted:
            if not isinstance(feature, pl.Expr):
                found = run.apply(feature, data.panel(values), name)
                results += _named(source if several else "", found, single=False)
            elif number == 0:  # an expression names its own columns
                results += _named(name, run.aggregate(feature), single=True)
    for name, count in Counter(result.name for result in results).items():
        if count > 1:
            raise bad_call(
                f"{count} features are named {name!r}.",
                'name them in a dict, as in `{"low": pl.col("y").min(), "high": np.max}`.',
            )
    if run.problems:
        warn("Some features are null.\n" + "\n".join(run.problems))
    table = keyed(data.key_data(), np.arange(data.n_keys), *results)
    return Summary(table).ending_with(data.footing) if data.footing else table


def _flatten(given: Any, name: str) -> Iterator[tuple[str, Feature]]:
    if isinstance(given, Mapping):
        for key, item in given.items():
            yield from _flatten(item, f"{name}_{key}" if name else str(key))
    elif isinstance(given, list | tuple):
        for item in given:
            yield from _flatten(item, name)
    elif isinstance(given, pl.Expr) or callable(given):
        yield name, given
    elif given is not None:
        raise bad_call(
            f"{given!r} is not a feature.",
            "give a function such as `pf.feat_stl` or `np.mean`, or a polars expression.",
        )


def _parameters(feature: Feature) -> dict[str, inspect.Parameter]:
    """Those after the series itself, less any that `functools.partial` has set."""
    try:
        listed = (
            [] if isinstance(feature, pl.Expr) else inspect.signature(feature).parameters.items()
        )
    except (TypeError, ValueError):  # some built-in functions have no signature
        return {}
    bound = feature.keywords if isinstance(feature, functools.partial) else ()
    return {name: parameter for name, parameter in list(listed)[1:] if name not in bound}


def _is_open_ended(feature: Feature) -> bool:
    return any(each.kind is each.VAR_KEYWORD for each in _parameters(feature).values())


def _named(name: str, columns: list[pl.Series], *, single: bool) -> list[pl.Series]:
    """Give a lone result the name, if `single`; otherwise make the name a prefix."""
    if name and single and len(columns) == 1:
        return [columns[0].alias(name)]
    return [column.alias(f"{name}_{column.name}") if name else column for column in columns]


class _Run:
    """One call of `features`: its data and options, and what went wrong on the way."""

    def __init__(self, data: Tsibble, options: Mapping[str, Any]) -> None:
        self.data, self.given, self.problems = data, dict(options), list[str]()
        context = Context(data.interval.period, data.interval)
        period = context.seasonal_period(self.given.pop("period", None))
        self.calendar: dict[str, Any] = {"period": period}
        if options.get("period") is None:
            cycles = data.interval.common_periods().items()
            self.calendar["cycle"] = next((name for name, m in cycles if m == period), None)

    def aggregate(self, expression: pl.Expr) -> list[pl.Series]:
        series = self.data.series_at()
        frame = with_positions(self.data, [expression])
        grouped = frame.with_columns(pl.Series(_SERIES, series).set_sorted()).group_by(_SERIES)
        table = grouped.agg(expression).sort(_SERIES).drop(_SERIES)
        for column in table:
            if column.dtype == pl.List:
                raise bad_call(
                    f"The feature {column.name!r} gives several values for a series.",
                    "end its expression with an aggregation such as `.mean()`.",
                )
        return table.get_columns()

    def apply(self, function: Callable[..., Any], y: Panel, name: str) -> list[pl.Series]:
        plain = function.func if isinstance(function, functools.partial) else function
        label = getattr(plain, "__name__", type(plain).__name__).strip("<>")
        parameters = _parameters(function)
        built_in = getattr(plain, "takes_panel", False)
        offered = self.calendar | self.given
        if not built_in or "period" not in parameters:
            offered = {"period": self.calendar["period"]} | self.given
        options = {key: value for key, value in offered.items() if key in parameters}
        if _is_open_ended(function):
            options |= self.given
        if not built_in:
            return self._apply_to_each(functools.partial(function, **options), y, name, label)

        require_no_gaps(self.data, f"`{label}`")
        columns, undefined = [], np.zeros(len(y), np.bool_)
        unusable = _is_unusable(y)
        for key, values in function(y, **options).items():
            null = unusable | ~np.isfinite(values)
            if key.startswith(("seasonal_peak_", "seasonal_trough_")):
                values = self._by_calendar(values, options["period"])
            columns.append(pl.Series(key, values).scatter(np.flatnonzero(null), None))
            undefined |= null
        self._note(label, np.flatnonzero(undefined), f"such a series is {WHY_UNDEFINED}")
        return _named(name, columns, single=False)

    def _by_calendar(self, places: np.ndarray, period: float) -> np.ndarray:
        """Places in a cycle from its start in the calendar, rather than from each series' own."""
        interval = self.data.interval
        if not interval.dtype.is_temporal() or period % 1 or matches_r("decomposition.peak_season"):
            return places
        return (places + Clock(interval, period).count(self.data.ends()[0]) // 1) % period

    def _apply_to_each(
        self, function: Callable[..., Any], y: Panel, name: str, label: str
    ) -> list[pl.Series]:
        cells: dict[str | None, list[Any]] = {}
        failed, reason = [], ""
        for i in range(len(y)):
            try:
                results = _as_mapping(function(y[i].copy()))
            except Exception as error:  # one series must not stop the others
                failed.append(i)
                reason = reason or f"{type(error).__name__}: {error}"
                continue
            for key, value in results.items():
                if key not in cells:
                    cells[key] = [None] * len(y)
                cells[key][i] = (
                    value.item() if isinstance(value, np.generic | np.ndarray) else value
                )
        self._note(name or label, np.array(failed, np.int64), reason)
        columns = []
        for key, values in (cells or {None: [None] * len(y)}).items():
            prefix = name or (label if key is None or key.isdigit() else "")
            column = pl.Series("_".join(filter(None, (prefix, key))), values, strict=False)
            columns.append(column.fill_nan(None) if column.dtype.is_float() else column)
        return columns

    def _note(self, label: str, series: np.ndarray, reason: str) -> None:
        if series.size:
            first = describe_series(self.data.key_data(), series[0])
            where = f"{series.size:,} of {self.data.n_keys:,} series"
            where += f" (first: {first})" if self.data.key else ""
            self.problems.append(f"{label}: {where}: {reason.rstrip('.')}.")


def _is_unusable(y: Panel) -> np.ndarray:
    """Series with no observation or an infinite one, for which even a count is meaningless."""
    return ~np.isfinite(moments(y).mean)


def _as_mapping(result: Any) -> Mapping[str | None, Any]:
    """A function's result by name. A lone value has the name None, and a list's are numbered."""
    if hasattr(result, "_asdict"):
        result = result._asdict()
    if not isinstance(result, Mapping):
        if np.ndim(result) == 0:
            return {None: result}
        result = dict(enumerate(result, 1))
    if any(np.ndim(value) for value in result.values()):
        raise TypeError("each result must be a single value")
    return {str(key): value for key, value in result.items()}
