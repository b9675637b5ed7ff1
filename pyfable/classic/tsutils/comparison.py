"""Friedman's and Nemenyi's tests of which methods rank differently."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy

from pyfable.classic import plots
from pyfable.classic.arguments import checks_switches, match_arg
from pyfable.classic.containers import Named, Record, Table
from pyfable.classic.series import Series, as_ts
from pyfable.classic.tsutils.display import PLOTS, Ranking, refuse_plot_options, rounded
from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call, finite_number, one_of, warn, whole_number
from pyfable.stats.rank_tests import friedman_p_value, ranks_within_rows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Nemenyi(Record):
    """The result of `nemenyi`.

    Attributes
    ----------
    means, intervals
        Each method's mean rank, and rows "lower" and "upper" at `cd` on either side of it.
    fpval, fH
        The p-value and the verdict of Friedman's test that all the methods rank alike.
    cd, conf_level
        The critical distance: methods whose mean ranks are further apart differ, at this level.
    k, n, figure
        The numbers of methods and of complete rows, and the plot.
    """

    means: Named | Floats
    intervals: Table
    fpval: float
    fH: str
    cd: float
    conf_level: float
    k: int
    n: int
    figure: "Figure | None"

    def __repr__(self) -> str:
        return (
            "Friedman and Nemenyi Tests\n"
            f"The confidence level is {rounded(100 * (1 - self.conf_level), 10)}%\n"
            f"Number of observations is {self.n} and number of methods is {self.k}\n"
            f"Friedman test p-value: {self.fpval:.4f} - {self.fH}\n"
            f"Critical distance: {self.cd:.4f}"
        )


@checks_switches
def nemenyi(
    data: Series,
    conf_level: float = 0.95,
    sort: bool = True,
    plottype: str = "vline",
    select: int | str | None = None,
    labels: Sequence[str] | None = None,
    **options: Any,
) -> Nemenyi:
    """Rank methods within each row, and test which of their mean ranks differ.

    Parameters
    ----------
    data
        A column per method and a row per case, such as errors by series. The lowest value ranks
        first. Rows with a missing value are left out.
    sort
        List the methods from the best down. A plot always does.
    plottype
        "vline" or "line" joins the methods that cannot be told apart; "mcb" or "vmcb" compares
        each with the best; "matrix" shows every pair; "none" draws nothing.
    select
        A method to highlight, by name or by position from zero.
    labels
        The methods' names; by default, those of the columns.
    **options
        ``main``, ``xlab``, ``ylab``, ``xlim`` and ``ylim``.

    Notes
    -----
    R equivalent: ``tsutils::nemenyi``, whose printout gives ``1 - conf_level`` as the level.

    Examples
    --------
    >>> errors = {"naive": [4, 6, 5, 7], "ets": [1, 2, 3, 2], "theta": [2, 3, 2, 4]}
    >>> test = nemenyi(errors, plottype="none")
    >>> test.means
      ets theta naive
     1.25  1.75  3.00
    >>> test.fH, round(test.cd, 3)
    ('Ha: Different', 1.657)
    """
    plottype = plottype if plottype in PLOTS else match_arg("plottype", plottype, (*PLOTS, "none"))
    if finite_number("conf_level", conf_level, 0, 1) in (0, 1):
        raise bad_call(f"`conf_level` must be between 0 and 1, not {conf_level!r}.")
    values, names = _methods(data, labels)
    rows, count = values.shape
    shown = names or [str(number + 1) for number in range(count)]
    if isinstance(select, str):
        select = shown.index(one_of("select", select, shown))
    if plottype == "none":
        refuse_plot_options(options | ({} if select is None else {"select": select}))
    elif not sort:
        warn('A plot sorts the methods; `plottype="none"` keeps their order.')
        sort = True

    ranks = ranks_within_rows(values)
    p_value, means = friedman_p_value(ranks), ranks.mean(axis=0)
    differ = p_value <= 1 - conf_level
    verdict = "Ha: Different" if differ else "H0: Identical"
    spread = math.sqrt(count * (count + 1) / (12 * rows))
    distance = float(scipy.stats.studentized_range.ppf(conf_level, count, np.inf) * spread)
    figure = None
    if plottype != "none":
        chosen = None if select is None else whole_number("select", select, 0, count - 1)
        title = f"Friedman: {p_value:.3f} ({verdict})\nCritical distance: {distance:.3f}"
        figure = plots.plot_ranking(
            plottype, Ranking(shown, means, distance, differ, chosen), title, options
        )

    order = np.argsort(means, kind="stable") if sort else np.arange(count)
    means, shown = means[order], [shown[at] for at in order]
    intervals = Table([means - distance, means + distance], ["lower", "upper"], shown)
    listed = Named(zip(shown, means, strict=True)) if names else means
    return Nemenyi(listed, intervals, p_value, verdict, distance, conf_level, count, rows, figure)


def _methods(data: Series, labels: Sequence[str] | None) -> tuple[Floats, list[str] | None]:
    """The complete rows, and the columns' names if they have any."""
    table = as_ts(data, multiple=True)
    if table.names is None or len(table.names) < 2:
        raise bad_call("`data` needs a column for each of two or more methods, and a row per case.")
    complete = table.values[~np.isnan(table.values).any(axis=1)]
    if len(complete) < 2:
        raise bad_call(f"The tests need two rows without a missing value, not {len(complete)}.")
    if labels is None:
        unnamed = isinstance(data, np.ndarray | list | tuple)
        return complete, None if unnamed else getattr(data, "colnames", table.names)
    names = [str(label) for label in labels]
    if not len(set(names)) == len(names) == len(table.names):
        raise bad_call(f"`labels` needs a different name for each of {len(table.names)} methods.")
    return complete, names
