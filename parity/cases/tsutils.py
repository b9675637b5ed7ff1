"""The tools of tsutils. Cases with `match_r` are those that one of R's slips affects."""

import numpy as np

import pyfable as pf
from parity.case import Case
from pyfable import classic
from pyfable.classic.calls import format_call

PACKAGES = ("forecast", "tsutils")


def generated(n, period, seed, growth=0.0, swing=0.0, level=100.0):
    rng, t = np.random.default_rng(seed), np.arange(n)
    pattern = 1 + swing * np.resize(rng.uniform(-1, 1, period), n)
    values = (level + growth * t) * pattern + rng.normal(0, 4, n)
    return classic.ts(values.round(4), frequency=period)


def sales():
    return classic.ts(pf.datasets.workshop_sales())


SERIES = {
    "sales": sales,
    "sales from April": lambda: sales()[3:],
    "noise": lambda: classic.ts(pf.datasets.workshop_medium_noise()),
    "a10": lambda: classic.ts(pf.datasets.a10())[:100],
    "quarterly": lambda: generated(46, 4, 1, growth=1.5, swing=0.2),
    "daily": lambda: generated(66, 7, 2, swing=0.15),
    "yearly": lambda: generated(21, 1, 3, growth=2),
    "short": lambda: generated(10, 4, 4, growth=3, swing=0.2),
    "negative": lambda: generated(40, 4, 5, growth=1, swing=0.2) - 110,
    "long": lambda: generated(110, 2, 6, growth=0.1, swing=0.2),
    "counts": lambda: classic.ts(np.random.default_rng(7).poisson(2, 40), frequency=4),
}


def printed(result):
    return [line.rstrip() for line in repr(result).split("\n")]


def case(name, inputs, call, python, fields=None, r_extra="", extra=None, **options):
    """Compares `fields` of a result, or all of it; "printed" stands for its printout."""
    parts = [
        'printed = trimws(capture.output(result), "right")'
        if field == "printed"
        else f"`{field}` = plain(result$`{field}`)"
        for field in (fields or "").split()
    ]
    answer = f"list({', '.join(filter(None, [*parts, r_extra]))})" if fields else "plain(result)"
    r = f"plain <- function(x) if (is.null(x)) NA else c(t(unclass(x)))\nresult <- {call}\n{answer}"

    def ours(**given):
        result = python(**given)
        if fields is None:
            return result
        found = {f: printed(result) if f == "printed" else result[f] for f in fields.split()}
        return found | (extra(result) if extra else {})

    return Case(name, inputs, r, ours, PACKAGES, **options)


def on_series(function, series, fields=None, *, options=(), in_r=(), **arguments):
    def inputs():
        y = SERIES[series]()
        return {"y": y.values, "m": y.frequency, "first": y.first}

    def python(y, m, first):
        return getattr(classic, function)(classic.Ts(y, first, m), **arguments)

    written = format_call(function, arguments | dict(in_r))
    call = written.replace("(", "(ts(y, first, frequency = m)" + ", " * bool(arguments), 1)
    return case(f"{written} of {series}", inputs, call, python, fields, **dict(options))


def on_values(function, label, fields=None, *, options=(), data=(), **arguments):
    """`data` cross to R as variables, and `arguments` as code."""
    written = format_call(function, arguments)
    passed = "".join(f"{name} = {name}, " for name in data)
    call = written.replace("(", f"({passed}", 1).replace(", )", ")")

    def python(**given):
        return getattr(classic, function)(**given, **arguments)

    name = f"{written} {label}".strip()
    return case(name, lambda: dict(data), call, python, fields, **dict(options))


AS_R = {"match_r": True}
PARTS = "trend season irregular f.season g"
SEASONS = "season season.exist season.pval trend trend.exist trend.pval decomposition printed"
VERDICT = "H p.value Htxt printed"
GROWTH = "is.multiplicative statistic pvalue"
CLASSES = "type prc value class conc printed"
RANK = {"r_extra": "rank = result$rank - 1", "extra": lambda result: {"rank": result.rank}}
THETA = "exist multiplicative theta0 theta2 season x.out a b p g fitted MSE printed"
RANKS = "means intervals fpval fH cd conf.level k n printed"


def theta(series, fields=THETA, match_r=False, **arguments):
    options = {
        "r_extra": "ahead = with(forecast(result, h = 14), c(mean, frc.theta0, frc.theta2))",
        "extra": lambda fit: {
            "ahead": np.hstack([fit.forecast(14)[f] for f in ("mean", "frc.theta0", "frc.theta2")])
        },
        "match_r": match_r,
    }
    in_r = {"outliers": np.add(arguments["outliers"], 1)} if "outliers" in arguments else {}
    return on_series("theta", series, fields, options=options, in_r=in_r, **arguments)


def portfolio():
    rng = np.random.default_rng(8)
    columns = [generated(24, 4, i, 2 * (i % 2), 0.3 * (i % 3 == 0)).values for i in range(14)]
    table = (np.column_stack(columns) * rng.lognormal(0, 1, 14)).round(3)
    table[:5, 2] = np.nan
    return table


def errors(shift=0.4):
    table = (np.random.default_rng(9).normal(size=(25, 5)) + shift * np.arange(5)[::-1]).round(1)
    table[3, 1] = np.nan
    return table


def dummies(n, period, first, match_r=False, **arguments):
    written = format_call("seasdummy", {"n": n, **arguments})
    # Adding 1 compares sines that are zero but for rounding on the scale of the others.
    return case(
        f"{written} at {period} from {first}",
        lambda: {"m": period, "first": first},
        f"1 + {written[:-1]}, y = ts(1:9, first, frequency = m))",
        lambda m, first: 1 + classic.seasdummy(n, y=classic.Ts(range(9), first, m), **arguments),
        match_r=match_r,
    )


VALUES = {"x": np.array([9, 1, 5, 3, 100, 7, np.nan, 2, 8, 4])}
ITEMS = {"x": portfolio()}

CASES = [
    *(on_series("cmav", name) for name in ("sales", "noise", "daily", "yearly", "short")),
    on_series("cmav", "sales", ma=12, fill=False),
    on_series("cmav", "sales", ma=5),
    on_series("cmav", "quarterly", fast=False),
    *(on_series("decomp", name, PARTS) for name in ("sales", "negative", "short", "yearly")),
    on_series("decomp", "noise", PARTS + " printed", decomposition="additive"),
    on_series("decomp", "a10", PARTS, decomposition="auto", h=14),
    on_series("decomp", "daily", PARTS, decomposition="auto", h=3),
    on_series("decomp", "sales from April", PARTS, type="median", h=14),
    on_series("decomp", "quarterly", PARTS, w=0.2, h=2),
    on_series("decomp", "quarterly", PARTS, type="pure.seasonal", h=6),
    on_series("decomp", "sales from April", PARTS, type="pure.seasonal", h=6, options=AS_R),
    *(
        on_series("seasplot", name, SEASONS, outplot=0)
        for name in ("sales", "sales from April", "noise", "daily", "negative")
    ),
    on_series("seasplot", "counts", SEASONS, outplot=0, trend=False),
    on_series("seasplot", "quarterly", SEASONS, outplot=0, trend=True, decomposition="additive"),
    on_series("seasplot", "quarterly", SEASONS, outplot=0, decomposition="auto", s=3),
    on_series("seasplot", "noise", SEASONS, outplot=0, decomposition="auto", m=6, alpha=0.001),
    *(
        on_series("coxstuart", name, VERDICT, type=type)
        for name in ("sales from April", "a10", "daily", "yearly")
        for type in ("trend", "deviation", "dispersion")
    ),
    on_series("coxstuart", "counts", VERDICT, alpha=0.2, options=AS_R),
    on_values("coxstuart", "of ties", VERDICT, data={"y": [1] * 39 + [2]}, options=AS_R),
    on_values("coxstuart", "that cancel", VERDICT, data={"y": [1, 2, 9, 2, 3, 7]}, options=AS_R),
    *(
        on_series("mseastest", name, GROWTH, type=type)
        for name in ("sales", "a10", "quarterly", "daily", "long")
        for type in ("pearson", "spearman", "kendall")
    ),
    on_series("mseastest", "counts", GROWTH, type="spearman"),
    on_series("mseastest", "counts", GROWTH, type="kendall"),
    on_series("mseastest", "sales", GROWTH + " printed", sn=4, alpha=0.001),
    *(
        on_series("trendtest", name, **arguments)
        for name in ("quarterly", "daily", "yearly", "long")
        for arguments in ({}, {"type": "cs"}, {"extract": True}, {"mta": True})
    ),
    on_series("trendtest", "sales", type="cs", mta=True),
    *map(theta, ("sales", "sales from April", "noise", "daily", "yearly", "short")),
    theta("quarterly", multiplicative="additive"),
    theta("quarterly", multiplicative="auto", match_r=True),
    theta("negative", match_r=True),
    theta("quarterly", cost0="MAE", cost2="MAE", costs="MAE"),
    # A median cost leaves the first states free, and R's values for those change with rounding.
    theta("quarterly", "b theta2", cost0="MdSE", cost2="MdAE"),
    theta("sales", outliers=[32]),
    theta("quarterly", outliers=[5, 30]),
    theta("noise", outliers=[14], sign_level=0.01),
    on_values("abc", "of series", CLASSES, data=ITEMS, options=RANK),
    on_values("abc", "", CLASSES, x=[5, 3, 9, 1, 7, 7, 2, 8, 4, 6], prc=[0.15, 0.25, 0.3, 0.3]),
    on_values("abc", "", CLASSES, x=[5, 3], options=AS_R),
    on_values("abc", "", CLASSES, x=[5, 3, 9, 1, 7], prc=[0.4, 0.05, 0.55], options=AS_R),
    on_values("xyz", "", CLASSES, x=[5, 3, 9, 1, 7], options=RANK),
    on_values("xyz", "", CLASSES + " model", data=ITEMS, m=4, options=RANK),
    on_values("xyz", "", CLASSES + " model", data=ITEMS, type="cv"),
    on_values("xyz", "", CLASSES + " model", data=ITEMS, m=1, type="ets"),
    case(
        "abcxyz",
        lambda: ITEMS,
        "abcxyz(abc(x), xyz(x, 4), outplot = FALSE, error = x[9, ])",
        lambda x: classic.abcxyz(classic.abc(x), classic.xyz(x, 4), outplot=False, error=x[8]),
        "class error",
    ),
    on_values("nemenyi", "", RANKS, data={"data": errors()}, plottype="none"),
    on_values(
        "nemenyi", "", RANKS, data={"data": errors(0)}, plottype="none", conf_level=0.9, sort=False
    ),
    on_values(
        "residout",
        "",
        "outliers residuals",
        data={"resid": np.random.default_rng(10).standard_t(3, 40)},
        t=1.5,
        outplot=False,
        options={
            "r_extra": "location = result$location - 1",
            "extra": lambda result: {"location": result.location},
        },
    ),
    on_values("residout", "", "location printed", resid=[1, -1, 0.5], outplot=False),
    on_values("lagmatrix", "", data=VALUES, lag=[0, 1, -2, 12]),
    on_values("seasdummy", "", n=9, m=4),
    dummies(8, 4, 1.25, full=True),
    dummies(9, 4, 1, type="trg"),
    dummies(9, 7, 1, type="trg", full=True),
    dummies(5, 52.18, 2020.3, type="trg"),
    dummies(6, 4, 1.25, full=True, match_r=True),
    dummies(4, 12, 1.5, match_r=True),
    dummies(9, 4, 1.25, type="trg", match_r=True),
    *(on_values("wins", "", data=VALUES, p=p) for p in (0, 0.05, 0.25, 2, 7)),
    on_values("geomean", "", data=VALUES, na_rm=True),
    on_values("geomean", "", x=[1, 0, 4]),
    on_values("leadtrail", "", x=[0, 0, 1, 0, 2, 0]),
    on_values("leadtrail", "", x=[0, 0, 1, 0, 2, 0], trail=False),
    on_values("leadtrail", "", data={"x": [np.nan, 1, np.nan, 0, np.nan]}, rm="na", lead=False),
]
