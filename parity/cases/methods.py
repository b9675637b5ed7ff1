"""Theta, Croston, splines, decomposition models and bagging, in both faces."""

import numpy as np
import polars as pl

import pyfable as pf
from parity.case import Case, reproducing
from parity.classic_series import about, air, forecasted, made, printed, sales
from parity.tidy_data import (
    R_TSIBBLE,
    box_jenkins_sales,
    drug_sales,
    holidays,
    inputs_of,
    passengers,
    trips,
    tsibble_of,
)
from pyfable import classic

OPTIMISED = 1e-4
R_PARTS = {
    "mean": "fc$.mean",
    "variance": "distributional::variance(fc$y)",
    "upper": "quantile(fc$y, 0.9)",
    "fitted": "tail(fitted(fit)$.fitted, 8)",
    "innovations": "tail(residuals(fit)$.resid, 8)",
    "term": "tidy(fit)$term",
    "estimate": "tidy(fit)$estimate",
    "label": "model_sum(fit$m[[1]])",
    "report": "capture.output(report(fit))",
}


def tidy_case(name, inputs, r, model, parts, h=14, **options):
    def python(frame, unit):
        fit = tsibble_of(frame, unit).model(m=model())
        fc, history, estimates = fit.forecast(h=h), fit.augment(), fit.tidy()
        column = fit.models["m"].fit
        first = column.take(np.array([0]))
        return {
            "mean": fc[".mean"],
            "variance": fc.distribution.variance(),
            "upper": fc.distribution.quantile(0.9),
            "fitted": history[".fitted"].tail(8),
            "innovations": history[".innov"].tail(8),
            "term": estimates["term"],
            "estimate": estimates["estimate"],
            "label": fit.to_polars()["m"][0],
            "report": ["Series: y ", f"Model: {first.labels()[0]} ", *first.report().split("\n")],
        }

    answers = ", ".join(f"{part} = {R_PARTS[part]}" for part in parts.split())
    code = f"{R_TSIBBLE} fit <- model(data, m = {r}); fc <- forecast(fit, h = {h}); list({answers})"
    return Case(name, inputs, code, python, **options)


def theta(name, inputs, formula, parts="mean upper fitted innovations term estimate", **options):
    r, options = f"THETA({formula})", {"match_r": True} | options
    return tidy_case(f"THETA {name}", inputs, r, lambda: pf.THETA(formula), parts, **options)


def demands(seed, n, chance=0.4, size=5):
    rng = np.random.default_rng(seed)
    sizes = 1 + rng.poisson(size * np.exp(rng.normal(0, 0.1, n).cumsum()))
    return np.where(rng.random(n) < chance, sizes, 0.0)


def products():
    shapes = [(30, 0.3, 2), (60, 0.15, 10), (100, 0.5, 50), (24, 0.8, 1), (20, 1, 5), (150, 0.2, 3)]
    frames = [
        pl.DataFrame({"k": f"p{seed}", "t": range(shape[0]), "y": demands(seed, *shape)})
        for seed, shape in enumerate(shapes)
    ]
    return inputs_of(pf.tsibble(pl.concat(frames), "t", "k"))


def croston(formula="y", **keywords):
    written = ", ".join([formula, *(f'{name} = "{value}"' for name, value in keywords.items())])
    return tidy_case(
        f"CROSTON({written})",
        products,
        f"CROSTON({written})",
        lambda: pf.CROSTON(formula, **keywords),
        "mean variance fitted term estimate label",
        h=2,
        tolerance=OPTIMISED,
        match_r=True,
    )


def hours():
    t, rng = np.arange(24 * 7 * 3), np.random.default_rng(5)
    y = 50 + 8 * np.sin(t * np.pi / 12) + 5 * (t % 168 > 120) + rng.normal(size=t.size).cumsum() / 4
    return inputs_of(pf.tsibble({"t": t, "y": (y + rng.normal(size=t.size)).round(3)}, "t"))


def decomposed(name, inputs, dcmp, *models, parts="mean variance upper fitted label", **options):
    """Each model is a function's name and its formula."""
    calls = [("STL", dcmp), *models]
    r = f"decomposition_model({', '.join(f'{function}({text})' for function, text in calls)})"

    def model():
        return pf.decomposition_model(*(getattr(pf, function)(text) for function, text in calls))

    return tidy_case(f"decomposition_model {name}", inputs, r, model, parts, **options)


def resampled_stl():
    """In distribution: over 400 versions, each period's spread and the memory of the blocks."""
    r = f"""{R_TSIBBLE} fit <- model(data, STL(y)); set.seed(1)
    sims <- matrix(generate(fit, new_data = data, times = 400)$.sim, ncol = 400)
    e <- sims - (data$y - components(fit)$remainder)
    list(centre = rowMeans(sims), sd = sd(e),
         memory = 1 + sum(e[-(1:4), ] * head(e, -4)) / sum(e^2))"""

    def python(frame, unit):
        data = tsibble_of(frame, unit)
        fit = data.model(pf.STL())
        sims = fit.generate(new_data=data, times=400, seed=1)[".sim"].to_numpy().reshape(400, -1)
        e = sims - (data["y"] - fit.components()["remainder"]).to_numpy()
        memory = 1 + (e[:, 4:] * e[:, :-4]).sum() / (e**2).sum()
        return {"centre": sims.mean(axis=0), "sd": e.std(), "memory": memory}

    return Case("generate from STL", holidays, r, python, tolerance=0.03)


def bagged_ets():
    """In distribution: R's draws differ from the tidy model's."""
    r = """y <- ts(frame$y, frequency = 4); set.seed(1)
    c(forecast(baggedETS(y), h = 4)$mean)"""

    def python(frame, unit):
        return tsibble_of(frame, unit).model(pf.bagged_model(pf.ETS())).forecast(h=4)[".mean"]

    return Case("bagged_model", holidays, r, python, ("forecast",), tolerance=0.02)


def r_call(function, options):
    def text(value):
        return f'"{value}"' if isinstance(value, str) else str(value).upper()

    named = (f"{name.rstrip('_')} = {text(value)}" for name, value in options.items())
    return f"{function}({', '.join(['y', *named])})"


def method(name, series, function, settings=None, **options):
    r = r_call(function, options)

    def python(y):
        return getattr(classic, function)(y, **options)

    return forecasted(series, f"{r}, {name}", r, python, **settings or {})


def bootstrapped(name, series, **options):
    def python(y):
        classic.set_seed(7)
        return np.array(classic.bld_mbb_bootstrap(y, 3, **options))

    arguments = "".join(f", {key} = {value}" for key, value in options.items())
    r = f"set.seed(7); unlist(bld.mbb.bootstrap(y, 3{arguments}))"
    return about(series, f"bld.mbb.bootstrap {name}", r, python)


def bagged_forecast(y):
    classic.set_seed(2)
    fc = classic.baggedETS(y, classic.bld_mbb_bootstrap(y, 8)).forecast(h=5)
    return {part: fc[part] for part in ("mean", "median", "lower", "upper", "fitted", "method")}


def several_seasons(y, **options):
    return classic.stlf(classic.msts(y.values, [7, 28]), h=30, **options)


def intermittent():
    return classic.ts(demands(3, 40), frequency=12)


WHOLE = {"parts": ("mean", "lower", "upper", "fitted", "residuals")}
AS_R = WHOLE | {"match_r": True}
POINTS = {"parts": ("mean", "fitted", "residuals"), "match_r": True}
SEARCHED = WHOLE | {"tolerance": OPTIMISED}
NO_SEASON = ("ETS", 'season_adjust ~ season("N")')
quarters, years = made(41, 4, seed=3), made(30, seed=4)

CASES = [
    theta("seasonal", passengers, "y", "mean upper fitted innovations estimate label report"),
    theta("means", drug_sales, "y", "mean fitted estimate", match_r=False),
    theta("additive", holidays, 'y ~ season(method = "additive")', match_r=False),
    theta("without seasons", box_jenkins_sales, "y", match_r=False),
    theta("of logs", drug_sales, "log(y) ~ season(6)"),
    theta("by key", trips, "y", "mean variance estimate"),
    method("air", air, "thetaf", AS_R),
    method("air", air, "thetaf", AS_R, h=5, lambda_=0.3, biasadj=True),
    method("quarters", quarters, "thetaf", AS_R, h=7),
    method("years", years, "thetaf", WHOLE),
    method("six points", made(6), "thetaf", SEARCHED, h=3),
    printed(air, "theta_model", "theta_model(y)", lambda y: classic.theta_model(y)),
    croston(),
    croston(type="sba"),
    croston("y ~ demand(param = 0.1) + interval(param = 0.2)", type="sbj"),
    croston("y ~ demand(initial = 3) + interval(2, param_range = c(0.01, 0.3))", opt_crit="mae"),
    croston('y ~ interval(method = "naive")'),
    method("intermittent", intermittent, "croston", POINTS),
    method("intermittent", intermittent, "croston", POINTS, h=3, alpha=0.3, type="sba"),
    method("never zero", years, "croston", POINTS, type="sbj"),
    method("years", years, "splinef", SEARCHED),
    method("years", years, "splinef", SEARCHED, method="mle"),
    # R inverts nearly singular matrices for this series' residuals, and loses their fourth digit.
    # tests/test_methods.py checks them against exact arithmetic.
    reproducing(
        "methods.spline_level", method("sales", sales, "splinef", {"tolerance": OPTIMISED}, h=4)
    ),
    reproducing(
        "methods.spline_level",
        method("sales", sales, "splinef", {"tolerance": OPTIMISED}, h=4, method="mle"),
    ),
    reproducing(
        "methods.spline_level",
        method("quarters", quarters, "splinef", SEARCHED, lambda_=0, biasadj=True),
    ),
    method("long", made(260, seed=2), "splinef", SEARCHED, h=3),
    decomposed("with ETS", drug_sales, "y", NO_SEASON),
    decomposed("of logs", passengers, "log(y) ~ season(window = 13)", NO_SEASON),
    decomposed("by key", trips, "y ~ trend(window = 7)", ("NAIVE", "season_adjust")),
    decomposed(
        "with a model for each part",
        holidays,
        "y",
        ("RW", "trend ~ drift()"),
        ("MEAN", "remainder"),
        ("SNAIVE", "season_year"),
        match_r=("tidy.combination_order",),
    ),
    decomposed(
        "of two seasons",
        hours,
        "y ~ season(24) + season(168)",
        NO_SEASON,
        h=200,
        match_r=("tidy.combination_order", "decomposition.few_cycles"),
    ),
    decomposed(
        "with Fourier terms",
        hours,
        "y ~ season(24)",
        ("ARIMA", "season_adjust ~ 0 + fourier(168, K = 3) + pdq(0, 1, 1) + PDQ(0, 0, 0)"),
        tolerance=OPTIMISED,
    ),
    forecasted(
        made(120, 7),
        "stlf of two seasons",
        "stlf(msts(c(y), c(7, 28)), h = 30)",
        several_seasons,
        match_r=("decomposition.few_cycles",),
    ),
    forecasted(
        made(120, 7),
        "stlf of two seasons, with ARIMA",
        'stlf(msts(c(y), c(7, 28)), h = 30, method = "arima")',
        lambda y: several_seasons(y, method="arima"),
        match_r=("decomposition.few_cycles",),
        tolerance=OPTIMISED,
    ),
    bootstrapped("air", air),
    bootstrapped("years", years),
    bootstrapped("sales", sales, block_size=5),
    bootstrapped("long", made(230)),
    bootstrapped("two cycles", made(8, 4)),
    bootstrapped("five points", made(5)),
    bootstrapped("signed", made(30, 4, level=-5)),
    about(
        quarters,
        "baggedETS",
        """set.seed(2); fc <- forecast(baggedETS(y, bld.mbb.bootstrap(y, 8)), h = 5)
        lapply(fc[c("mean", "median", "lower", "upper", "fitted", "method")], c)""",
        bagged_forecast,
        tolerance=OPTIMISED,
        match_r=True,
    ),
    resampled_stl(),
    bagged_ets(),
]
