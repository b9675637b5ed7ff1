"""The classic face, one series a call, against R: ``python -m benchmarks.classic``.

R times its own loop, so the bridge costs it nothing. Both sides get the same sample of M3 monthly.
"""

from benchmarks.harness import best_seconds, report
from parity.competitions import competition
from pyfable import classic
from pyfable.verify.bridge import run_r

EVERY = 14

# Each task in R and in Python, with the target for the ratio of their times.
TASKS = {
    "ets(y)": (classic.ets, 50),
    "hw(y)": (classic.hw, None),
    "HoltWinters(y)": (classic.HoltWinters, None),
    "snaive(y)": (classic.snaive, None),
}
TIMED_IN_R = """
series <- lapply(series, ts, frequency = 12)
task <- function(y) try(eval(call), silent = TRUE)
call <- str2lang(code)
task(series[[1]])
system.time(for (y in series) task(y))[["elapsed"]]
"""


def main():
    sample = {one.name: one.train for one in competition("M3", "monthly")[::EVERY]}
    series = [classic.ts(values, frequency=12) for values in sample.values()]
    print(f"Every {EVERY}th monthly M3 series ({len(series)}), one at a time; mean per series.\n")
    print("| Call | pyfable | R | Ratio | Target |\n|---|---|---|---|---|")
    for code, (task, target) in TASKS.items():
        ours = best_seconds(lambda task=task: [task(y) for y in series])
        theirs = run_r(TIMED_IN_R, {"series": sample, "code": code}, ["forecast"])
        report(f"`{code}`", ours / len(series), theirs / len(series), target)


if __name__ == "__main__":
    main()
