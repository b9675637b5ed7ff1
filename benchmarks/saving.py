"""Saving, loading and updating 100,000 monthly series: ``python -m benchmarks.saving``."""

import pickle
import tempfile
from pathlib import Path

import pyfable as pf
from benchmarks.harness import best_seconds, report, simulated_months

SERIES, MONTHS = 100_000, 60


def main():
    data = pf.tsibble(simulated_months(SERIES, MONTHS + 1), "time", "id")
    past, latest = data.filter_index(end="2004 Dec"), data.filter_index(start="2005 Jan")
    # Saved models take the same room however they were chosen, so the search is left out.
    fit = past.model(ets=pf.ETS(error="A", trend="N", season="N"), snaive=pf.SNAIVE())
    print(f"| {SERIES:,} series | pyfable | pickle | Ratio | Target |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
        for name, tasks in {
            "Save": (lambda: fit.save(ours), lambda: theirs.write_bytes(pickle.dumps(fit))),
            "Load": (lambda: pf.load(ours), lambda: pickle.loads(theirs.read_bytes())),
        }.items():
            report(name, *(best_seconds(task, 2, warm_up=False) for task in tasks), unit="s")
        sizes = (f"{file.stat().st_size / 1e6:.0f} MB" for file in (ours, theirs))
        print(f"| Size | {' | '.join(sizes)} | | |")
    print(f"| One more month | {best_seconds(lambda: fit.stream(latest), 1):.3g} s | | | |")


if __name__ == "__main__":
    main()
