"""The figures printed in R teaching material, to every digit shown there."""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

import pyfable as pf
from pyfable import classic as c

_, *BLOCKS = Path(__file__).with_name("workshop_tables.txt").read_text().split("\n\n")
TABLES = dict(block.split("\n", 1) for block in BLOCKS)

SALES = c.ts(pf.datasets.workshop_sales()["value"], frequency=12, start=(2016, 1))
NOISE = c.ts(pf.datasets.workshop_medium_noise()["value"], frequency=12)
TRAIN = c.ts(NOISE[:36], frequency=12)
MEASURES = "ME MAE MSE MPE MAPE sCE sMAE sMSE MASE RMSSE rMAE rRMSE rAME asymmetry sPIS"


def assert_printed(values, text):
    """Each value must round to the figure in the text."""
    values, figures = np.ravel(np.asarray(values)), text.split()
    assert values.size == len(figures)
    for value, figure in zip(values, figures, strict=True):
        half_unit = 10.0 ** Decimal(figure).as_tuple().exponent / 2
        assert value == pytest.approx(float(figure), rel=0, abs=half_unit * (1 + 1e-3))


def test_seasonal_plot_of_sales():
    result = c.seasplot(SALES)
    assert_printed(result.season, TABLES["Sales seasplot season"])
    assert "Evidence of trend: TRUE  (pval: 0)" in repr(result)
    assert "Evidence of seasonality: TRUE  (pval: 0)" in repr(result)


@pytest.mark.parametrize(
    ("y", "kind", "name", "label"),
    [
        (SALES, "multiplicative", "Sales", "Sales"),
        (NOISE, "additive", "Noise", "Noise additive"),
        (NOISE, "multiplicative", "Noise", "Noise multiplicative"),
    ],
    ids=["sales", "additive noise", "multiplicative noise"],
)
def test_decompositions(y, kind, name, label):
    parts = c.decomp(y, decomposition=kind)
    assert_printed(parts.trend, TABLES[f"{name} trend"])
    assert_printed(parts.season, f"{TABLES[f'{label} season']} " * (len(y) // 12))
    assert_printed(parts.irregular, TABLES[f"{label} irregular"])


def test_the_multiplicative_decomposition_has_an_additive_error():
    parts = c.decomp(SALES, decomposition="multiplicative")
    assert not (parts.irregular - (SALES - parts.trend * parts.season)).any()


@pytest.mark.parametrize(
    ("model", "alpha", "figures", "criteria"),
    [
        (
            "ANN",
            0.15,
            ("alpha = 0.15 ", "l = 99.2358 ", "sigma:  6.1351"),
            "261.5586 261.9223 264.7257",
        ),
        (
            "MNN",
            0.15,
            ("alpha = 0.15 ", "l = 99.1685 ", "sigma:  0.0611"),
            "261.5753 261.9389 264.7423",
        ),
        (
            "ANN",
            None,
            ("alpha = 1e-04 ", "l = 100.6021 ", "sigma:  5.8221"),
            "259.7885 260.5385 264.5391",
        ),
    ],
)
def test_ets_printouts(model, alpha, figures, criteria):
    text = repr(c.ets(TRAIN, model, alpha=alpha))
    assert all(figure in text for figure in (*figures, criteria))


def test_ets_coefficients():
    assert repr(c.coef(c.ets(TRAIN, "ANN"))).split() == [
        "alpha",
        "l",
        "1.000169e-04",
        "1.006021e+02",
    ]


def test_es_with_a_fixed_persistence():
    # Since the handout, smooth has come to backcast by default, and not to count that level.
    fit = c.es(TRAIN, "ANN", persistence=0.15, h=12)
    assert_printed([fit.lossValue, c.AIC(fit)], "115.3578 232.7155")
    assert_printed(c.sigma(fit), "6.0468")
    optimal = c.es(TRAIN, "ANN", persistence=0.15, h=12, initial="optimal")
    criteria = [criterion(optimal) for criterion in (c.AIC, c.AICc, c.BIC, c.BICc)]
    assert criteria == pytest.approx([234.7155, 235.0791, 237.8825, 238.5341], abs=1.5e-4)


def test_es_coefficients():
    assert_printed(c.coef(c.es(TRAIN, "ANN", h=12)), "0.0000")
    assert_printed(c.coef(c.es(TRAIN, "ANN", h=12, initial="two-stage")), "0.0000 100.6017")


@pytest.mark.parametrize(
    ("options", "figures"),
    [
        (
            {"initial": NOISE[0]},
            """2.383333e-01 3.765000e+00 2.318078e+01 6.058165e-05 3.750751e-02 2.842895e-02
            3.742483e-02 2.290434e-03 6.170397e-01 6.161206e-01 5.661654e-01 6.237261e-01
            3.947005e-02 9.463655e-02 -1.947284e-01""",
        ),
        (  # As today's smooth gives them: the handout's MSE and rAME are 1e-9 higher.
            {},
            """0.436666667 3.773055556 23.314658333 0.002028055 0.037513751 0.052086612
            0.037504901 0.002303662 0.618359920 0.617897209 0.567376775 0.625524632
            0.072315760 0.178231642 -0.348503173""",
        ),
        (
            {"persistence": 1},
            """6.038333333 6.650000000 59.585450000 0.057596778 0.064294103 0.720266397
            0.066102285 0.005887486 1.089857651 0.987806359 1.000000000 1.000000000
            1.000000000 0.910667086 -4.691671775""",
        ),
    ],
    ids=["fixed level", "estimated", "naive"],
)
def test_es_holdout_accuracy(options, figures):
    scores = c.es(NOISE, model="ANN", h=12, holdout=True, **options).accuracy
    assert_printed([scores[name] for name in MEASURES.split()], figures)


def test_rolling_origin_errors():
    errors = c.tsCV(NOISE, lambda y, h: c.forecast(c.ets(y, "ANN"), h=h), h=12, initial=26)
    assert_printed(
        abs(errors[26:36]).mean(axis=0),
        """3.641481 3.570178 3.148363 3.049997 3.170479 2.735337
        2.897582 2.865993 3.200920 2.958815 3.443546 3.500544""",
    )


def test_textbook_seasonal_indices():
    with pf.options(match_r=True):
        result = c.seasonal_index(pf.datasets.air_passengers())
    assert_printed(
        result.median,
        """90.81081 87.37500 99.54561 97.28050 97.99692 111.31915
        125.44865 120.71006 105.77820 92.20415 80.19306 89.92974""",
    )
    assert_printed(sum(result.median.values()), "1198.592")
    assert_printed(result.trend[6:12], "126.7917 127.2500 127.9583 128.5833 129.0000 129.7500")
    assert_printed(result.ratio[6:12], "116.72691 116.30648 106.28460 92.54699 80.62016 90.94412")
    # The handout scales by that rounded sum, so that its indices average 99.99999.
    rounding = sum(result.median.values()) / 1198.592
    indices = np.asarray(result.index)[6:] * rounding
    assert_printed(indices, "125.59602 120.85186 105.90246 92.31246 80.28726 90.03538")
    adjusted = result.adjusted[6:12] / rounding
    assert_printed(adjusted, "117.8381 122.4640 128.4201 128.9100 129.5349 131.0596")


def test_only_july_differs_from_the_textbook_by_default():
    right = c.seasonal_index(pf.datasets.air_passengers())
    with pf.options(match_r=True):
        printed = c.seasonal_index(pf.datasets.air_passengers())
    assert [month for month in right.median if right.median[month] != printed.median[month]] == [
        "Jul"
    ]
    assert right.median["Jul"] == np.median(right.ratio.values[6:-6:12])


@pytest.mark.parametrize(
    ("alpha", "figures"),
    [
        (0.6, "200.1000 199.7400 199.5360 199.1544 199.0618 199.7447"),
        (0.1, "200.1000 200.0400 199.9760 199.8684 199.7816 199.8234"),
    ],
)
def test_textbook_exponential_smoothing(alpha, figures):
    fit = c.ses(pf.datasets.bj_sales()["Sales"], alpha=alpha, initial="simple").model
    assert_printed(fit.states[1:7, "l"], figures)


def test_box_cox_parameter_of_a10():
    assert_printed(c.BoxCox_lambda(pf.datasets.a10()), "0.131")
