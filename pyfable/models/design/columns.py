"""A design's columns as one array, for models whose regressors are optional."""

from dataclasses import replace

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.core.context import Context, Horizon
from pyfable.core.panel import Panel
from pyfable.models.design.matrix import Design
from pyfable.models.design.terms import Terms


def design_of(terms: Terms, y: Panel, context: Context) -> Design | None:
    """The design of the terms other than a constant, if there are any."""
    if not terms.products:
        return None
    return Design.learn(replace(terms, intercept=None), y, context, intercept=False)


def past_columns(design: Design | None, y: Panel) -> Floats:
    """A row for each column, laid out like the panel's values."""
    return np.empty((0, y.values.size)) if design is None else design.matrix().by_row(y.lengths)


def future_columns(design: Design | None, horizon: Horizon, fitted: Bools) -> Floats:
    """Likewise for each series' steps in turn. Only series that were `fitted` must have values."""
    if design is None:
        return np.empty((0, fitted.size * horizon.steps))
    matrix = design.future(horizon, np.repeat(fitted[:, None], design.width, axis=1))
    columns = matrix.by_row(np.full(fitted.size, horizon.steps))
    return np.where(np.isinf(columns), np.nan, columns)
