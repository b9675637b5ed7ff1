"""How well `arima.rounding` tells the fits whose coefficients are not R's.

Run ``python -m parity.arima_rounding``. R estimates the orders that pyfable chose or was given,
on monthly stretches of real series that `--seed` draws.
"""

import warnings

import click
import numpy as np

import pyfable as pf
from parity.competitions import ask_r_once
from parity.real_draws import draw
from pyfable import classic
from pyfable.compose.rounding import ROUNDING

TOLERANCE = 1e-4
COLLECTIONS = ("aus_retail", "PBS", "hospital", "us_employment")
R_CODE = """
y <- ts(y, frequency = 12)
tryCatch({
  fit <- do.call(Arima, list(y, order, seasonal, xreg = if (K > 0) fourier(y, K),
                             include.constant = constant))
  list(coef = unname(coef(fit)))
}, error = function(error) list(failure = conditionMessage(error)))
"""
MODELS = {
    "`auto_arima`": lambda y, K: classic.auto_arima(y),
    "ARIMA(2,1,2)(0,1,1)": lambda y, K: classic.Arima(y, (2, 1, 2), (0, 1, 1)),
    "Fourier terms": lambda y, K: classic.auto_arima(y, xreg=classic.fourier(y, K), seasonal=False),
}


def outcomes(model, generator, draws):
    """For each fit that R can make: whether a coefficient differs, and whether that is named."""
    fits, names, inputs = [], [], []
    for collection in COLLECTIONS * draws:
        stretch = draw(collection, generator)
        K = int(generator.integers(1, 7)) if model == "Fourier terms" else 0
        y = stretch.frame["y"].to_numpy()
        fit = MODELS[model](classic.ts(y, frequency=12), K)
        if stretch.has_nulls or not len(fit.coef):
            continue
        p, q, P, Q, _, d, D = map(int, fit.arma)
        constant = bool(fit.engine.has_constant[0])
        given = {"order": np.array([p, d, q]), "seasonal": np.array([P, D, Q]), "K": K}
        fits.append(fit)
        names.append(f"{stretch.name} {given} {constant}")
        inputs.append({"y": y, "constant": constant, **given})
    for fit, theirs in zip(fits, ask_r_once(R_CODE, names, inputs, ["forecast"]), strict=True):
        if "coef" in theirs:
            ours, variances = np.asarray(fit.coef), np.diag(np.asarray(fit.var_coef))
            sizes = np.maximum(np.abs(ours), np.sqrt(variances.clip(0)))
            gap = np.max(np.abs(ours - theirs["coef"]) / sizes)
            yield gap > TOLERANCE, ROUNDING in fit.departures


@click.command(help=__doc__)
@click.option("--seed", default=0, help="Draws other series.")
@click.option("--draws", default=25, help="Series for each model from each collection.")
def main(seed, draws):
    warnings.simplefilter("ignore", pf.PyfableWarning)
    print("| Model | Fits | Differ | Named, of those | Named, of the others |\n" + "|---" * 5 + "|")
    generator = np.random.default_rng(seed)
    for model in MODELS:
        differs, named = np.array(list(outcomes(model, generator, draws))).T
        counts = differs.size, differs.sum(), named[differs].sum(), named[~differs].sum()
        print("|", model, *(f"| {count}" for count in counts), "|")


if __name__ == "__main__":
    main()
