"""k-fold cross-validation of an autoregression: ``forecast::CVar``."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyfable.classic.calls import records_call, wrap_call
from pyfable.classic.containers import Record, Table
from pyfable.classic.forecasting.autoregressive.neural import nnetar
from pyfable.classic.generics import accuracy, fitted
from pyfable.classic.random_stream import sample
from pyfable.classic.series import Series, Ts, as_observed
from pyfable.core.arrays import Ints
from pyfable.core.errors import PyfableWarning, bad_call, whole_number
from pyfable.core.printing.rformat import format_number
from pyfable.stats.correlation import portmanteau

MEASURES = ("ME", "RMSE", "MAE", "MPE", "MAPE", "ACF1", "Theil's U")


@dataclass(frozen=True, eq=False, repr=False)
class Fold(Record):
    """A model trained without the positions in `testset`, its fitted values and their accuracy."""

    model: Any
    accuracy: Table
    testfit: Ts
    testset: Ints


@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Record):
    """The result of `CVar`.

    Attributes
    ----------
    folds
        Each `Fold`; they are also ``fold1``, ``fold2`` and so on.
    testfit, residuals
        Each value's prediction by the model that was not trained on it, and that less the value.
    LBpvalue
        The Ljung-Box test of the residuals. If it is small, the validation is not to be trusted.
    CVsummary
        The mean and the standard deviation of each measure over the folds.
    """

    folds: tuple[Fold, ...]
    testfit: Ts
    residuals: Ts
    LBpvalue: float
    CVsummary: Table
    series: str = "y"
    call: str = ""

    k = property(lambda self: len(self.folds))

    def __getattr__(self, name: str) -> Fold:
        number = name.removeprefix("fold")
        if number.isdecimal() and 1 <= int(number) <= self.k:
            return self.folds[int(number) - 1]
        raise AttributeError(f"The result of `CVar` has no {name!r}.")

    def __repr__(self) -> str:
        return (
            f"Series: {self.series} \nCall:   {wrap_call(self.call)}\n\n"
            f"{self.k}-fold cross-validation\n{self.CVsummary!r}\n\n"
            f"p-value of Ljung-Box test of residuals is  {format_number(self.LBpvalue)} \n"
            "Below 0.05, the model underfits the data, and this validation should not be used."
        )


@records_call
def CVar(
    y: Series,
    k: int = 10,
    FUN: Callable[..., Any] = nnetar,
    cvtrace: bool = False,
    blocked: bool = False,
    LBlags: int = 24,
    **options: Any,
) -> CrossValidation:
    """Cross-validate an autoregression in `k` folds of its rows (Bergmeir, Hyndman and Koo, 2018).

    Parameters
    ----------
    FUN, **options
        A function like `nnetar`, which takes `subset`, `model` and `xreg`; and its arguments.
    cvtrace
        Print each fold's accuracy.
    blocked
        Make the folds consecutive, rather than random.
    LBlags
        The lags in the test of the residuals.

    Notes
    -----
    R equivalent: ``forecast::CVar``.

    Examples
    --------
    >>> from pyfable.classic import data
    >>> CVar(data("lynx"), k=3, p=2).CVsummary.colnames
    ['Mean', 'SD']
    """
    x = as_observed(y)
    k = min(whole_number("k", k, 2), len(x))
    lags = whole_number("LBlags", LBlags)
    if not callable(FUN):
        raise bad_call(f"`FUN` must be a function such as `nnetar`, not {FUN!r}.")
    labels = np.arange(len(x)) % k
    labels = np.sort(labels) if blocked else sample(labels)
    folds, testfit = [], x * np.nan
    for number in range(k):
        testset = np.flatnonzero(labels == number)
        model = FUN(x, subset=np.flatnonzero(labels != number), **options)
        predicted = fitted(FUN(x, model=model, xreg=options.get("xreg")))
        with warnings.catch_warnings():  # a small fold may lack a measure that the others have
            warnings.simplefilter("ignore", PyfableWarning)
            folds.append(Fold(model, accuracy(x, predicted, test=testset), predicted, testset))
        testfit.values[testset] = predicted.values[testset]
        if cvtrace:
            print(f"Fold {number + 1} \n{folds[-1].accuracy!r}\n")
    scores = np.ma.masked_invalid([fold.accuracy.values[0] for fold in folds])
    columns = [part.filled(np.nan) for part in (scores.mean(axis=0), scores.std(axis=0, ddof=1))]
    summary = Table(np.column_stack(columns), MEASURES, ["Mean", "SD"])
    residuals = testfit - x
    p_value = float(portmanteau(residuals.panel(), lags)[1][0])
    return CrossValidation(tuple(folds), testfit, residuals, p_value, summary)
