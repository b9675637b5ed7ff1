"""Automatic ETS against fable on all 3,003 M3 series: ``python -m parity.m3_ets``."""

from parity.case import FABLE
from parity.competitions import ask_r_of_each, competition

R_CODE = """
fit <- model(as_tsibble(ts(y, frequency = m, start = 1970)), ETS(value))
fc <- forecast(fit, h = h)
list(label = model_sum(fit[[1]][[1]]), estimate = tidy(fit)$estimate, mean = fc$.mean,
     lower = quantile(fc$value, 0.025), upper = quantile(fc$value, 0.975))
"""

if __name__ == "__main__":
    ask_r_of_each(R_CODE, competition(), FABLE)
