"""Autocorrelations and cross-correlations, in the conventions of stats and of forecast."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.calls import name_of
from pyfable.classic.containers import Record, format_matrix
from pyfable.classic.series import Series, Ts, as_observed, as_ts, overlap
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, warn, whole_number
from pyfable.core.panel import Panel
from pyfable.core.printing.rformat import format_named, format_numbers
from pyfable.stats import correlation

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TITLES = {
    "correlation": "Autocorrelations",
    "covariance": "Autocovariances",
    "partial": "Partial autocorrelations",
}
MAX_SERIES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Correlations(Record):
    """The result of `acf`, `pacf` and `ccf`: values in `acf`, at the lags in `lag`.

    For several series, ``acf[k, i, j]`` pairs series i at time t + k with series j at time t.
    """

    acf: Floats
    type: str
    n_used: int
    lag: Floats
    series: str
    snames: list[str] | None = None

    def __repr__(self) -> str:
        values = self.acf if self.type == "covariance" else self.acf.round(3)
        if self.acf.ndim == 1:
            body = format_named(dict(zip(format_numbers(self.lag, 3), values, strict=True)), 3)
        else:
            names, lags = self.snames or [], format_numbers(self.lag[:, 0, 0], 3)
            body = "\n\n".join(
                f", , {name}\n\n{format_matrix(values[:, :, j], lags, names)}"
                for j, name in enumerate(names)
            )
        return f"\n{TITLES[self.type]} of series ‘{self.series}’, by lag\n\n{body}"

    def plot(self, ci: float = 0.95, main: str | None = None, **labels: Any) -> "Figure":
        """Draw the correlations, with the bounds that white noise keeps to at the level `ci`.

        `labels` are ``xlab``, ``ylab``, ``xlim`` and ``ylim``.
        """
        return plots.plot_correlations(self, ci, main, **labels)


@checks_switches
def acf(
    x: Series,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: str = "fail",
    demean: bool = True,
    **drawing: Any,
) -> Correlations:
    """Autocorrelations from lag 0, with lags in cycles of the series' frequency.

    Parameters
    ----------
    x
        A series. Several columns give all their cross-correlations too.
    lag_max
        The last lag, in observations; by default ``10 log10(n)``.
    type
        "correlation", "covariance" or "partial".
    plot, **drawing
        Whether to draw the result on a new figure, and the arguments of `Correlations.plot`.
    na_action
        For missing values: "fail", "contiguous" (use the longest run) or "pass" (skip them).

    Notes
    -----
    R equivalent: ``stats::acf``.

    Examples
    --------
    >>> acf([1, 2, 3, 4], plot=False).acf
    array([ 1.  ,  0.25, -0.3 , -0.45])
    """
    return _drawn(_correlations(x, lag_max, type, na_action, demean), plot, drawing)


@checks_switches
def pacf(
    x: Series,
    lag_max: int | None = None,
    plot: bool = True,
    na_action: str = "fail",
    **drawing: Any,
) -> Correlations:
    """Partial autocorrelations from lag 1; see `acf`. R equivalent: ``stats::pacf``."""
    return acf(x, lag_max, "partial", plot, na_action, **drawing)


@checks_switches
def ccf(
    x: Series,
    y: Series,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: str = "fail",
    **drawing: Any,
) -> Correlations:
    """Correlations of ``x[t + k]`` with ``y[t]``, over the times that both cover; see `acf`.

    R equivalent: ``stats::ccf``.
    """
    return _drawn(_cross_correlations(x, y, lag_max, type, na_action), plot, drawing)


@checks_switches
def Acf(
    x: Series,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: str | None = None,
    demean: bool = True,
    **drawing: Any,
) -> Correlations:
    """`acf` with lags in observations, out to at least two cycles. R: ``forecast::Acf``."""
    series = as_ts(x, multiple=True)
    lag_max = _two_cycles(series) if lag_max is None else lag_max
    result = _in_steps(_correlations(x, lag_max, type, na_action, demean), series)
    shown = result
    if result.type == "correlation" and result.acf.ndim == 1:  # lag 0 would dwarf the rest
        shown = replace(result, acf=result.acf[1:], lag=result.lag[1:])
    _drawn(shown, plot, drawing)
    return result


@checks_switches
def Pacf(
    x: Series,
    lag_max: int | None = None,
    plot: bool = True,
    na_action: str | None = None,
    **drawing: Any,
) -> Correlations:
    """`pacf` in the manner of `Acf`. R equivalent: ``forecast::Pacf``."""
    return Acf(x, lag_max, "partial", plot, na_action, **drawing)


@checks_switches
def Ccf(
    x: Series,
    y: Series,
    lag_max: int | None = None,
    type: str = "correlation",
    plot: bool = True,
    na_action: str | None = None,
    **drawing: Any,
) -> Correlations:
    """`ccf` in the manner of `Acf`. R equivalent: ``forecast::Ccf``."""
    series = as_ts(x)
    lag_max = _two_cycles(series) if lag_max is None else lag_max
    result = _in_steps(_cross_correlations(x, y, lag_max, type, na_action), series)
    return _drawn(result, plot, drawing)


def _correlations(
    x: Series, lag_max: int | None, type: str, na_action: str | None, demean: bool
) -> Correlations:
    name, type = name_of(x, "x"), match_arg("type", type, list(TITLES))
    series = as_observed(x, multiple=True)
    columns = [Panel.of([column]) for column in series.values.reshape(len(series), -1).T]
    partial, covariance = type == "partial", type == "covariance"
    if partial and (len(columns) > 1 or not demean):
        raise bad_call("Partial autocorrelations are of one series, about its mean.")
    if len(columns) > MAX_SERIES:
        raise bad_call(
            f"`acf` pairs every column with every other, so it takes up to {MAX_SERIES}.",
            "for many series, use a tsibble's `.ACF()`.",
        )
    panels = correlation.treat_missing(na_action, *columns)
    n = _rows_used(panels, na_action)
    last = _last_lag(panels, lag_max, int(partial))
    lags = np.arange(last + 1) / series.frequency
    if partial:
        values = correlation.pacf(panels[0], last).values
        return _checked(Correlations(values[1:], type, n, lags[1:], name))
    pairs = [
        [correlation.ccf(a, b, last, covariance=covariance, demean=demean).values for b in panels]
        for a in panels
    ]
    if len(panels) == 1:
        return _checked(Correlations(pairs[0][0], type, n, lags, name))
    signs = 1 - 2 * np.tri(len(panels), k=-1)
    table = np.moveaxis(np.array(pairs), -1, 0)
    lag_table = np.multiply.outer(lags, signs) + 0.0
    return _checked(Correlations(table, type, n, lag_table, name, series.names))


def _rows_used(panels: list[Panel], na_action: str | None) -> int:
    """What the bounds of white noise rest on. Under "pass", R counts the nulls too."""
    values = np.array([y.values for y in panels])
    return values.shape[1] if na_action else int(np.sum(~np.isnan(values).any(axis=0)))


def _cross_correlations(
    x: Series, y: Series, lag_max: int | None, type: str, na_action: str | None
) -> Correlations:
    names = f"{name_of(x, 'x')} & {name_of(y, 'y')}"
    type = match_arg("type", type, ("correlation", "covariance"))
    shared = overlap(as_observed(x), as_observed(y))
    panels = correlation.treat_missing(na_action, *(series.panel() for series in shared))
    last = _last_lag(panels, lag_max, 0)
    values = correlation.two_sided_ccf(panels[0], panels[1], last, covariance=type == "covariance")
    lags = np.arange(-last, last + 1) / shared[0].frequency
    return _checked(
        Correlations(values.values, type, _rows_used(panels, na_action), lags, names, [names])
    )


def _last_lag(panels: list[Panel], lag_max: int | None, least: int) -> int:
    if panels[0].values.size < 2:
        raise bad_call("Correlations need at least two consecutive observations.")
    wanted = None if lag_max is None else whole_number("lag_max", lag_max, least)
    return int(correlation.last_lags(panels[0].lengths, wanted, len(panels))[0])


def _checked(result: Correlations) -> Correlations:
    if not np.isfinite(result.acf).any(axis=0).all():
        raise bad_call("A constant series has no correlations.")
    if not np.isfinite(result.acf).all():
        warn("Some lags have no value: no two observations are that far apart.")
    return result


def _two_cycles(x: Ts) -> int:
    usual = correlation.last_lags(np.array([len(x)]), None, len(x.names or "x"))[0]
    return max(int(usual), int(2 * x.frequency))


def _in_steps(result: Correlations, x: Ts) -> Correlations:
    lags = np.round(result.lag * x.frequency)
    return replace(result, lag=lags if lags.ndim == 1 else np.abs(lags))


def _drawn(result: Correlations, plot: bool, drawing: dict[str, Any]) -> Correlations:
    if plot:
        result.plot(**drawing)
    elif drawing:
        raise bad_call(f"`{min(drawing)}` is not an argument, or needs `plot=True`.")
    return result


ggAcf = Acf
ggPacf = Pacf
ggCcf = Ccf
