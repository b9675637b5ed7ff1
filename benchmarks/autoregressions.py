"""The autoregressive models beside R and the arch package, in CPU time on one thread.

python -m benchmarks.autoregressions
"""

import time

import numpy as np
import polars as pl
from arch import arch_model

import pyfable as pf
from benchmarks.harness import best_seconds, report
from parity.case import FABLE
from parity.competitions import as_frame, competition
from parity.m3_autoregressions import simulated_returns
from pyfable.verify.bridge import run_r

TARGET = 5
H = 18
R_MONTHS = "data <- as_tsibble(mutate(frame, time = yearmonth(time)), index = time, key = id)"


def cpu_seconds(task, repeats=2):
    return best_seconds(task, repeats, clock=time.process_time)


def seconds_in_r(code, frame, packages=FABLE):
    timed = f"{R_MONTHS}; sum(system.time(suppressWarnings({{{code}}}))[1:2])"
    return run_r(timed, {"frame": frame}, packages)


def beside_fable(formula, frame, target=None, forecasts=True):
    name, _, arguments = formula.partition("(")
    model = getattr(pf, name)(arguments[:-1])

    def ours():
        fit = pf.tsibble(frame, "time", "id").model(model)
        return fit.forecast(h=H).hilo(80, 95) if forecasts else fit

    code = f"fit <- model(data, {formula})" + f"; forecast(fit, h = {H})" * forecasts
    task = f"{name}, {'fit and forecast' if forecasts else 'fit'}, {frame['id'].n_unique()} series"
    report(f"{task}; fable", cpu_seconds(ours), seconds_in_r(code, frame), target)


def networks(frame):
    beside_fable("NNETAR(y)", frame, TARGET, forecasts=False)
    data = pf.tsibble(frame, "time", "id")
    ours = cpu_seconds(lambda: data.model(pf.NNETAR("y")))
    code = "for (y in split(frame$y, frame$id)) forecast::nnetar(ts(y, frequency = 12))"
    theirs = seconds_in_r(code, frame, ("forecast", *FABLE))
    report(f"NNETAR, fit, {data.n_keys} series; forecast's nnetar", ours, theirs, TARGET)

    one = frame.filter(pl.col("id") == pl.col("id").first())
    fit = pf.tsibble(one, "time", "id").model(pf.NNETAR("y"))
    ours = cpu_seconds(lambda: fit.forecast(h=H, times=200).hilo(80, 95))
    code = f"forecast(model(data, NNETAR(y)), h = {H}, times = 200)"
    report("NNETAR, 200 paths of one series; fable", ours, seconds_in_r(code, one), TARGET)


def garch(count=200, length=1000):
    rows = [one.train for one in simulated_returns(count, length)]
    ids, times = np.divmod(np.arange(count * length), length)
    frame = pl.DataFrame({"id": ids, "time": times, "y": np.concatenate(rows)})

    def theirs():
        for y in rows:
            arch_model(y, mean="Zero", rescale=False).fit(disp="off").forecast(horizon=10)

    peer = cpu_seconds(theirs, 1)
    for optimizer in ("r", "converged"):
        model = pf.GARCH("y ~ 0", optimizer=optimizer)
        ours = cpu_seconds(lambda m=model: pf.tsibble(frame, "time", "id").model(m).forecast(h=10))
        report(f'GARCH, "{optimizer}", {count} series of {length:,}; arch', ours, peer, TARGET)


def main():
    print("| Task; peer | pyfable | Peer | Ratio | Target |\n|---|---|---|---|---|")
    frame = as_frame(competition("M3", "monthly")[::14])
    beside_fable("AR(y)", frame)
    beside_fable("VAR(vars(y, z))", frame.with_columns(z=pl.col("y").reverse().over("id")))
    beside_fable("ARFIMA(y)", frame)
    networks(frame)
    garch()


if __name__ == "__main__":
    with pf.options(threads=1):
        main()
