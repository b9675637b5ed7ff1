"""ABC and XYZ analyses: which items matter, and which are hard to forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Named, Record, Table
from pyfable.classic.forecasting.ets.selection import ets
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.classic.tsutils.display import refuse_plot_options, rounded
from pyfable.classic.tsutils.vectors import leadtrail
from pyfable.core.arrays import Bools, Floats, Ints
from pyfable.core.errors import bad_call, listing, warn, whole_number
from pyfable.core.options import matches_r

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SHARES = (0.2, 0.3, 0.5)


class _HasClasses(Record):
    """R's field ``class`` is a keyword in Python, so it is ``.class_`` or ``["class"]``."""

    def __getitem__(self, name: str) -> Any:
        return super().__getitem__("class_" if name == "class" else name)


@dataclass(frozen=True, eq=False, repr=False)
class Classification(_HasClasses):
    """The result of `abc` or `xyz`.

    Attributes
    ----------
    type, prc
        "ABC" or "XYZ", and the share of the items that each class was to get.
    value, class_, model
        Each item's score and class and, for `xyz` of series, the model behind the score.
    rank
        The items' positions, counted from zero, from the highest score down.
    conc
        Each class's percentage of the total score.
    names
        The items' names, if they had any.
    """

    type: str
    prc: Named
    value: Floats
    class_: np.ndarray
    rank: Ints
    conc: Named
    model: np.ndarray | None
    names: list[str] | None

    def __repr__(self) -> str:
        heading = "Importance" if self.type == "ABC" else "Errors"
        rows = (
            f"\n{name} ({rounded(100 * round(self.prc[name], 2))}%): {rounded(percent)}"
            for name, percent in self.conc.items()
        )
        return f"{self.type} analysis\n{'':9}{heading} %{''.join(rows)}"

    def plot(self, cex_prc: float = 0.8, **options: Any) -> "Figure":
        """Draw the cumulative score against the items; `cex_prc` sizes the percentages."""
        return plots.plot_concentration(self, cex_prc, options)


def abc(x: Series, prc: Sequence[float] = SHARES) -> Classification:
    """Class items by importance, from A down.

    Parameters
    ----------
    x
        A value for each item, or a series for each (in columns, or keyed), whose mean is taken.
    prc
        The share of the items in each class.

    Notes
    -----
    R equivalent: ``tsutils::abc``.

    Examples
    --------
    >>> result = abc([5, 30, 10, 50, 5])
    >>> result.class_.tolist()
    ['C', 'B', 'B', 'A', 'C']
    >>> result
    ABC analysis
             Importance %
    A (20%): 50
    B (30%): 40
    C (50%): 10
    """
    table, names = _items(x)
    return _classify("ABC", np.nanmean(table, axis=0), prc, None, names)


def xyz(
    x: Series, m: int | None = None, prc: Sequence[float] = SHARES, type: str = "naive"
) -> Classification:
    """Class items by how hard they are to forecast, from Z, the hardest, back.

    Parameters
    ----------
    x
        A score for each item, or a series for each (in columns, or keyed).
    m
        The seasonal period, for "naive" and "ets"; by default, the frequency of `x`.
    prc
        The share of the items in each class.
    type
        A series' score, over its mean: the RMSE of the better of the "naive" and seasonal naive
        methods, the RMSE of an automatic "ets", or the standard deviation ("cv").

    Notes
    -----
    R equivalent: ``tsutils::xyz``. A series of zeros scores 0.

    Examples
    --------
    >>> xyz({"steady": [9, 10, 11], "wild": [1, 20, 9]}, prc=(0.5, 0.5), type="cv").class_
    array(['Y', 'Z'], dtype='<U1')
    """
    type, (table, names) = match_arg("type", type, ("naive", "ets", "cv")), _items(x)
    if len(table) == 1:
        if m is not None or type != "naive":
            warn("`x` already holds a score for each item, so `m` and `type` have no effect.")
        return _classify("XYZ", table[0], prc, None, names)
    means = np.nanmean(table, axis=0)
    idle = ~np.nan_to_num(table).any(axis=0)
    _refuse_items((means <= 0) & ~idle, names, "have no positive mean to scale their errors by")
    _refuse_items(np.sum(~np.isnan(table), axis=0) < 2, names, "have only one observation")
    if type == "cv":
        errors = np.nanstd(table, axis=0, ddof=1)
        models = np.full(means.size, "cv")
    else:
        series = as_observed(x, multiple=True)
        if m is None and series.frequency == 1 and not isinstance(x, Ts):
            raise bad_call(f"`type={type!r}` needs the seasonal period `m`; 1 stands for none.")
        period = whole_number("m", series.period if m is None else m)
        errors, models = (
            _naive_errors(table, period, names) if type == "naive" else _ets_errors(table, period)
        )
    return _classify("XYZ", errors / np.where(idle, 1, means), prc, models, names)


def _items(x: Series) -> tuple[Floats, list[str] | None]:
    """A column for each item. A vector is a single row."""
    series = as_observed(x, multiple=True)
    named = list(x) if isinstance(x, Named) else series.names
    names = None if isinstance(x, np.ndarray | list | tuple) else named
    table = np.atleast_2d(series.values)
    _refuse_items(np.sum(~np.isnan(table), axis=0) == 0, names, "have no observed value")
    return table, names


def _refuse_items(faulty: Bools, names: list[str] | None, problem: str) -> None:
    if positions := np.flatnonzero(faulty).tolist():
        which = listing(at if names is None else names[at] for at in positions)
        raise bad_call(f"{len(positions):,} items {problem}: {which}.", "leave them out.")


def _naive_errors(table: Floats, period: int, names: list[str] | None) -> tuple[Floats, np.ndarray]:
    """The RMSE of whichever has the lower AIC, with a parameter for each value that it recalls."""
    later = table[period:]
    errors = np.array([later - table[period - 1 : -1], later - table[:-period]])
    scored = ~np.isnan(errors).any(axis=0)
    counts = scored.sum(axis=0)
    _refuse_items(counts == 0, names, f"are too short to forecast {period} steps ahead")
    mse = np.sum(errors**2, axis=1, where=scored) / counts
    seasonal = mse[1] < mse[0] * np.exp(-2 * (period - 1) / counts)
    return np.sqrt(np.where(seasonal, mse[1], mse[0])), np.where(
        seasonal, "Seasonal Naive", "Naive"
    )


def _ets_errors(table: Floats, period: int) -> tuple[Floats, np.ndarray]:
    errors, models = [], []
    for column in table.T:
        fit = ets(Ts(leadtrail(column, "na"), frequency=period))
        # A fit to a very short series has no measures of its own.
        errors.append((np.nanmean(fit.residuals.values**2) if fit.mse is None else fit.mse) ** 0.5)
        models.append(fit.method)
    return np.array(errors), np.array(models)


def _classify(
    kind: str,
    scores: Floats,
    prc: Sequence[float],
    models: np.ndarray | None,
    names: list[str] | None,
) -> Classification:
    shares = np.atleast_1d(prc)
    valid = shares.dtype.kind in "iuf" and shares.ndim == 1 and 0 < shares.size <= 26
    if not (valid and shares.min() >= 0 and abs(shares.sum() - 1) <= 0.0100001):
        raise bad_call(f"`prc` must be up to 26 shares that sum to 1, not {prc!r}.")
    if not scores.sum() > 0:
        raise bad_call(f"The items' scores sum to {scores.sum():g}, so they have no shares.")
    letters = list(ascii_uppercase if kind == "ABC" else ascii_uppercase[::-1])[: shares.size]
    count, rank = scores.size, np.argsort(-scores, kind="stable")
    stops = np.minimum(np.cumsum(np.round(count * shares)), count).astype(np.int64)
    stops[-1] = count
    classes = np.searchsorted(stops, np.arange(count), side="right")
    if matches_r("tsutils.empty_class"):
        classes, stops = _with_empty_classes_as_in_r(stops)
    running = np.append(0, 100 * np.cumsum(scores[rank]) / scores.sum())
    return Classification(
        kind,
        Named(zip(letters, shares, strict=True)),
        scores,
        np.array(letters)[classes][np.argsort(rank)],
        rank,
        Named(zip(letters, np.diff(running[stops], prepend=0), strict=True)),
        models,
        names,
    )


def _with_empty_classes_as_in_r(stops: Ints) -> tuple[Ints, Ints]:
    """An empty class claims the items on both sides of it, and the first keeps the top share."""
    classes = np.full(stops[-1], stops.size - 1)
    for number, (start, stop) in enumerate(zip([0, *stops], stops[:-1], strict=False)):
        classes[slice(start, stop) if start < stop else slice(max(start - 1, 0), stop + 1)] = number
    return classes, np.maximum(stops, 1)


@dataclass(frozen=True, eq=False, repr=False)
class CrossClassification(_HasClasses):
    """The result of `abcxyz`: the items in each pair of classes, and their mean error.

    The error of a pair without items is NaN.
    """

    class_: Table
    error: Table | None
    figure: "Figure | None" = field(default=None, repr=False)

    def __repr__(self) -> str:
        return super().__repr__().replace("$class.", "$class")


@checks_switches
def abcxyz(
    imp: Classification,
    frc: Classification,
    outplot: bool = True,
    error: "Series | None" = None,
    **options: Any,
) -> CrossClassification:
    """Cross the classes of `abc` and `xyz`, and draw them as a grid.

    `error` holds a forecast error for each item, to be averaged in each cell.

    R equivalent: ``tsutils::abcxyz``.

    >>> abcxyz(abc([9, 7, 5, 3, 1]), xyz([1, 2, 3, 4, 5]), outplot=False).class_
      Z Y X
    A 0 0 1
    B 0 1 1
    C 1 1 0
    """
    if [getattr(result, "type", None) for result in (imp, frc)] != ["ABC", "XYZ"]:
        raise bad_call("`imp` must be a result of `abc`, and `frc` one of `xyz`.")
    if imp.value.size != frc.value.size or (imp.names and frc.names and imp.names != frc.names):
        raise bad_call("`imp` and `frc` must class the same items, in the same order.")
    rows, columns = list(imp.conc), list(frc.conc)
    down, across = (
        (result.class_[:, None] == list(result.conc)).astype(np.float64) for result in (imp, frc)
    )
    counts, means = Table(down.T @ across, rows, columns), None
    if error is not None:
        errors = as_observed(error, multiple=True).values.ravel()
        if errors.size != imp.value.size:
            raise bad_call(f"`error` has {errors.size} values for {imp.value.size} items.")
        totals, known = (
            down.T * part @ across for part in (np.nan_to_num(errors), ~np.isnan(errors))
        )
        means = Table(totals / np.where(known, known, np.nan), rows, columns)
    if not outplot:
        refuse_plot_options(options)
    return CrossClassification(
        counts, means, plots.plot_class_grid(counts, means, options) if outplot else None
    )
