"""Running fitted models over their series."""

import numpy as np

from pyfable.core.arrays import Floats, Ints
from pyfable.models.ets.kernels.equations import correct, first_damping_power, predict, products_of
from pyfable.models.ets.layout import (
    ABSOLUTES,
    ALPHA,
    BETA,
    ERROR,
    GAMMA,
    LEVEL,
    LOG_PREDICTIONS,
    MULTI_STEP,
    MULTIPLICATIVE,
    PHI,
    SEASONS,
    SLOPE,
    SQUARES,
)
from pyfable.numerics.jit import kernel


@kernel
def run_models(
    values: Floats,
    spans: Ints,
    forms: Ints,
    parameters: Floats,
    repeats_phi: bool,
    counts_nulls: bool,
    final: Floats,
    sums: Floats,
    history: Floats,
) -> None:
    """Filter ``values[spans[i, 0]:spans[i, 1]]`` with model ``i``.

    `final` gets the parameters with the last states, seasons in the order of their next use.
    `sums`, which starts at zero, gets sums over the innovations and, for each column from
    MULTI_STEP on, one horizon's mean squared error. `history` fills as many rows as it has; if
    it has any, the costly LOG_PREDICTIONS are left out.
    """
    period = parameters.shape[1] - SEASONS
    horizons = sums.shape[1] - MULTI_STEP
    seasons, counts = np.empty(period), np.empty(horizons)
    for i in range(len(spans)):
        row, products = parameters[i], products_of(forms[i])
        relative = forms[i, ERROR] == MULTIPLICATIVE
        smoothing, phi = (row[ALPHA], row[BETA], row[GAMMA]), row[PHI]
        level, slope, slot = row[LEVEL], row[SLOPE], 0
        for k in range(period):
            seasons[k] = row[SEASONS + k]
        for ahead in range(horizons):
            counts[ahead] = 0

        for t in range(spans[i, 0], spans[i, 1]):
            damping, power = phi, first_damping_power(phi, repeats_phi)
            for ahead in range(min(horizons, spans[i, 1] - t)):
                seen = not np.isnan(values[t + ahead])
                counts[ahead] += seen or counts_nulls
                if seen:
                    season = seasons[(slot + ahead) % period]
                    miss = values[t + ahead] - predict(level, slope, season, damping, products)[2]
                    sums[i, MULTI_STEP + ahead] += miss * miss
                power *= phi
                damping += power

            growth, base, prediction = predict(level, slope, seasons[slot], phi, products)
            error = relative_error = 0.0
            if not np.isnan(values[t]):
                error = values[t] - prediction
                relative_error = error / prediction
                innovation = relative_error if relative else error
                sums[i, SQUARES] += innovation * innovation
                sums[i, ABSOLUTES] += abs(innovation)
            if relative and len(history) == 0 and (counts_nulls or not np.isnan(values[t])):
                sums[i, LOG_PREDICTIONS] += np.log(abs(prediction))
            states = level, seasons[slot], growth, base
            level, slope, seasons[slot] = correct(
                states, error, relative_error, smoothing, products
            )
            for kept in range(len(history)):
                history[kept, t] = (prediction, level, slope, seasons[slot])[kept]
            slot = slot + 1 if slot + 1 < period else 0

        for ahead in range(horizons):
            sums[i, MULTI_STEP + ahead] /= counts[ahead]
        for k in range(LEVEL):
            final[i, k] = row[k]
        final[i, LEVEL], final[i, SLOPE] = level, slope
        for k in range(period):
            final[i, SEASONS + k] = seasons[(slot + k) % period]
