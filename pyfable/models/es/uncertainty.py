"""The covariance of a model's estimates."""

import numpy as np

from pyfable.core.arrays import Bools, Floats
from pyfable.core.errors import bad_call
from pyfable.models.es.criteria import log_likelihood_of
from pyfable.models.es.fit import EsFit
from pyfable.models.es.kernels.estimate import Jobs, estimate
from pyfable.models.es.layout import states_at
from pyfable.models.ets.forms import FORMS
from pyfable.models.ets.layout import MULTIPLICATIVE, SEASON, SEASONS
from pyfable.numerics.extents import extents_of

MOST_ESTIMATES = 120
_STEP = float(np.finfo(float).eps) ** 0.25


def covariance(fit: EsFit, start: Floats, free: Bools) -> tuple[Floats, bool]:
    """The inverse of the observed information for one series, and whether it is positive definite.

    `start` is the point as the optimiser left it. The information comes from central differences.
    """
    entries = np.flatnonzero(free)
    if entries.size > MOST_ESTIMATES:
        raise bad_call(
            f"Standard errors are limited to {MOST_ESTIMATES} estimates, not {entries.size}."
        )
    steps = _STEP * np.maximum(abs(start[entries]), 1)
    moves = np.eye(start.size)[entries] * steps[:, None]
    rows, columns = np.triu_indices(entries.size)
    # On the diagonal the two moves coincide, so each is halved.
    share = np.where(rows == columns, 0.5, 1.0)
    first = moves[rows] * share[:, None]
    second = moves[columns] * share[:, None]
    corners = np.concatenate([first + second, first - second, second - first, -first - second])
    values = _log_likelihoods(fit, start + corners, normalise=free[SEASONS]).reshape(4, -1)
    information = np.zeros((entries.size, entries.size))
    information[rows, columns] = information[columns, rows] = (
        values[1] + values[2] - values[0] - values[3]
    ) / (4 * share**2 * steps[rows] * steps[columns])
    if not np.isfinite(information).all():
        raise bad_call(
            "The likelihood is undefined next to the estimates, so they have no covariance."
        )

    # An estimate that the likelihood ignores has infinite variance.
    matters = np.ix_(*[information.any(axis=0)] * 2)
    matrix = np.full(information.shape, np.inf)
    try:
        matrix[matters] = np.linalg.inv(information[matters])
    except np.linalg.LinAlgError:
        return matrix, False
    np.fill_diagonal(matrix, abs(np.diag(matrix)))
    return matrix, bool(np.linalg.eigvalsh(information).min() > 0)


def _log_likelihoods(fit: EsFit, points: Floats, *, normalise: bool) -> Floats:
    (y, extras), method = fit.as_seen(), fit.method._replace(backcast=fit.options.backcasts)
    count, form, extents = len(points), FORMS[fit.form], extents_of(y)
    for season in range(method.seasons if normalise else 0):
        last = states_at(method, season + 1) - 1
        others = points[:, states_at(method, season) : last]
        scaled = form[0, SEASON] == MULTIPLICATIVE
        points[:, last] = 1 / others.prod(axis=1) if scaled else -others.sum(axis=1)
    spans = extents.first.repeat(count), (extents.stop - extents.first).repeat(count)
    jobs = Jobs(*spans, form.repeat(count, axis=0), points, np.zeros(points.shape, np.bool_))
    loss, jacobian = estimate(y.values, extras, jobs, method)
    return log_likelihood_of(loss, jacobian, extents.observed, fit.options)
