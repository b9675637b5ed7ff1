"""The spectrum that `gg_tsdisplay` draws, against stats."""

import numpy as np

import pyfable as pf
from parity.case import Case
from pyfable.stats.spectrum import autoregressive_spectrum

SERIES = {
    "airline": lambda: pf.datasets.air_passengers()["Passengers"].to_numpy().astype(float),
    "noise": lambda: np.random.default_rng(1).normal(size=60),
    "short walk": lambda: np.random.default_rng(2).normal(size=12).cumsum(),
}

CASES = [
    Case(
        name,
        lambda series=series: {"y": series()},
        "s <- spec.ar(as.numeric(y), plot = FALSE); list(freq = s$freq, spec = drop(s$spec))",
        lambda y: dict(zip(("freq", "spec"), autoregressive_spectrum(y), strict=True)),
        packages=(),
    )
    for name, series in SERIES.items()
]
