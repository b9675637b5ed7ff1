"""Generic functions and printouts that several kinds of model share."""

from parity.classic_series import about, covariances_and_intervals, made, printed
from pyfable import classic as c

quarterly = made(30, 4, (2001, 3), seed=21)
REGRESSION = "fit <- tslm(y ~ trend + season); "


def regression(y):
    return c.tslm("y ~ trend + season")


CASES = [
    about(
        quarterly,
        "vcov and confint of tslm",
        REGRESSION + "c(vcov(fit), confint(fit), confint(fit, 'trend', 0.8))",
        lambda y: covariances_and_intervals(regression(y), "trend"),
    ),
    about(
        quarterly,
        "likelihood of tslm",
        REGRESSION + "c(AIC(fit), BIC(fit), logLik(fit), nobs(fit), sigma(fit))",
        lambda y: [read(regression(y)) for read in (c.AIC, c.BIC, c.logLik, c.nobs, c.sigma)],
    ),
    printed(quarterly, "confint", REGRESSION + "confint(fit)", lambda y: c.confint(regression(y))),
    *(
        printed(
            made(30, frequency, 2001, seed=22),
            f"a forecast without intervals at frequency {frequency}",
            "forecast(ets(y, 'ANN'), h = 9, PI = FALSE)",
            lambda y: c.forecast(c.ets(y, "ANN"), h=9, PI=False),
        )
        for frequency in (1, 4, 7, 12, 52)
    ),
]
