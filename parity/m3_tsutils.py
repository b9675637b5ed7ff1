"""``cmav``, ``decomp`` and ``theta`` against R on all of M3: ``python -m parity.m3_tsutils``.

It needs the R package tsutils once; the answers are then kept. The command fails if any of the
three falls short of its target.
"""

import sys

import pyfable as pf
from parity.competitions import ask_r_of_each, competition
from parity.m3_classic import meets_target
from pyfable import classic

IN_R = """
y <- ts(y, frequency = m)
attempt <- function(answer) tryCatch(answer, error = function(e) NULL)
list(
  cmav = attempt(list(trend = c(cmav(y)))),
  decomp = attempt(with(decomp(y), list(season = c(season), regular = c(y) - c(irregular)))),
  theta = attempt({
    fit <- theta(y)
    list(mean = c(forecast(fit, h = h)$mean), fitted = c(fit$fitted), exist = as.numeric(fit$exist))
  })
)
"""


def cmav(y, h):
    return {"trend": classic.cmav(y)}


def decomp(y, h):
    # The irregular part is compared through the fit, because it passes through zero.
    parts = classic.decomp(y)
    return {"season": parts.season, "regular": y - parts.irregular}


def theta(y, h):
    fit = classic.theta(y)
    exist = [fit.exist["Trend"], fit.exist["Season"]]
    return {"mean": classic.forecast(fit, h=h).mean, "fitted": fit.fitted, "exist": exist}


if __name__ == "__main__":
    answers = ask_r_of_each(IN_R, competition(), ("forecast", "tsutils"))
    with pf.options(match_r=True):
        results = [
            meets_target(ours.__name__, ours, [one[ours.__name__] for one in answers], 1e-6, 0.99)
            for ours in (cmav, decomp, theta)
        ]
    sys.exit(not all(results))
