"""`cross_validate` against statsforecast: ``python -m benchmarks.backtests``.

Both choose an ETS model afresh at every origin, on one thread, from a frame to a frame.
"""

import warnings

from statsforecast import StatsForecast
from statsforecast.models import AutoETS

import pyfable as pf
from benchmarks.harness import best_seconds, report, simulated_months
from parity.competitions import as_frame, competition

HORIZON = 12


def ours(frame, origins, step):
    data = pf.tsibble(frame, "time", "id")
    return data.cross_validate(pf.ETS("y"), h=HORIZON, origins=origins, step=step).to_polars()


def peer(frame, origins, step):
    forecaster = StatsForecast([AutoETS(season_length=12)], freq="1mo", n_jobs=1)
    return forecaster.cross_validation(
        h=HORIZON, df=frame, n_windows=origins, step_size=step, id_col="id", time_col="time"
    )


def seconds_per_fit(side, frame, origins, step):
    side(frame.filter(id=frame["id"][0]), 1, 1)
    seconds = best_seconds(lambda: side(frame, origins, step), repeats=2, warm_up=False)
    return seconds / origins / frame["id"].n_unique()


def main():
    series, lone = competition("M3", "monthly"), simulated_months(1, 360)
    sample = series[::40]
    print(f"Time per fit. statsforecast ran on {len(sample)} of M3's {len(series)} monthly series,")
    print("and on every tenth origin of the lone series.\n")
    print("| Task | pyfable | statsforecast | Ratio | Target |\n|---|---|---|---|---|")
    with pf.options(threads=1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        report(
            "ETS, M3 monthly, 4 origins",
            seconds_per_fit(ours, as_frame(series), 4, 1),
            seconds_per_fit(peer, as_frame(sample), 4, 1),
            25,
        )
        report(
            "ETS, one series of 360 months, 241 origins",
            seconds_per_fit(ours, lone, 241, 1),
            seconds_per_fit(peer, lone, 25, 10),
            25,
        )


if __name__ == "__main__":
    main()
