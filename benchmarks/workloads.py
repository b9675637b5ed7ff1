"""A call of every public verb and model, as text, and awkward data of any size to run it on."""

import contextlib
import io
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

import pyfable as pf
from benchmarks.harness import simulated_months
from pyfable import classic

MODELS = """
MEAN("y"); NAIVE("y"); SNAIVE("y"); RW("log(y) ~ drift()"); ETS("y"); ES("y"); ARIMA("y")
THETA("y"); CROSTON("y"); BROWN("y"); TSLM("y ~ trend() + season() + x"); AUTO("y")
HOLT_WINTERS("y"); SMA("y"); SPLINE("y"); TSB("y"); ADIDA("y"); IMAPA("y"); GLOBAL("y ~ x")
AUTO("y ~ x + holidays('US')")
TBATS("y")
AR("y ~ x"); VAR("vars(y, x)"); NNETAR("y", n_networks=2); ARFIMA("y"); GARCH("y")
ADAM("y ~ x", model="MNM"); CES("y")
decomposition_model(STL("y"), NAIVE("season_adjust")); combination_model(MEAN("y"), RW("y"))
bagged_model(MEAN("y"), times=10); best_model(MEAN("y"), NAIVE("y"), h=3)
"""
# Run for each model.
MODEL_VERBS = """
data.model(model); fit.forecast(new_data=future).hilo(80, 95); fit.augment()
fit.glance(), fit.tidy(); fit.generate(new_data=future); fit.review()
"""
# These are timed for each model too, but would make the tests slow.
FURTHER_MODEL_VERBS = """
fit.stream(later); repr(fit), repr(fit.forecast(new_data=future))
fit.forecast(new_data=future).cumulative().hilo(95)
"""
TIDY = """
data.with_columns(m=slide_dbl("y", before=2), r=rollmean("y", 3)); data.fill("y")
data.relocate("x")
data.arrange("y"), data.count("shop"), data.distinct("shop"); data.ungroup().as_tsibble()
data.update_tsibble(key="shop"); pair.with_columns(m=(pl.col("a") + pl.col("b")) / 2)
fc.group_by("region").summarise(pl.sum("y")); fc.group_by_key().head(1).ungroup().as_fable()
fit.generate(h=2, times=9).as_fable("y"); fit.outliers()
tsibble(frame, "time", key); tsibble(shuffled, "time", key); read_tsibble(csv, "time", key)
repr(data); data.to_polars(); data.to_pandas(); data.key_data(); data.head(), data.tail()
data.filter(pl.col("x") > 0); data.filter_index(end=middle); data.select("y"); data.drop("x")
data.rename({"x": "z"}); data.with_columns(z=difference("y")); data.join(shuffled.drop("x", "y"))
data.slice(3, 9); data.drop_nulls(); data.pivot_longer(["x", "y"]).pivot_wider()
data.group_by_key().with_columns(z=pl.col("y").mean()); data.summarise(pl.col("y").sum())
data.group_by("region").summarize(pl.col("y").sum())
data.group_by_key().index_by(quarter=yearquarter("time")).summarise(pl.col("y").sum())
frame.select(a=yearmonth("time"), b=yearweek("time")); data.new_data(12)
gappy.has_gaps(); gappy.count_gaps(); gappy.scan_gaps(); gappy.fill_gaps()
data.aggregate_key("region / shop", pl.col("y").sum()); totals.filter(is_aggregated("shop"))
data.stretch_tsibble(step=span // 2, init=span // 2); data.tile_tsibble(12)
data.slide_tsibble(12, step=6); data.cross_validate(NAIVE("y"), h=3, origins=3).accuracy()
data.ACF("y"); data.PACF("y"); data.CCF("y", "x"); data.features("y", feat_acf)
data.features("y", feat_pacf); data.features("y", feat_stl); data.features("y", guerrero)
data.features("y", [box_pierce, ljung_box]); data.features("y", [unitroot_kpss, unitroot_pp])
data.features("y", [unitroot_ndiffs, unitroot_nsdiffs])
data.model(STL("y")).components(); data.model(classical_decomposition("y")).components()
repr(fit); fit.to_polars(); fit.failures(); fit.report(); fit.head(); fit.select("m")
data.model(VAR("vars(x, y)")).IRF(h=3)
fit.filter(region="region 0"); fit.coef(); fit.fitted(); fit.residuals(); fit.components()
fit.interpolate(); fit.accuracy(); fit.refit(data); fit.stream(later); pair.combine("c", "a", "b")
pair.augment(); pair.forecast(h=12); fit.forecast(new_data=scenarios(a=future, b=future))
fit.forecast(h=12, bootstrap=True, times=200).hilo(95); fit.save(scratch / "fit"); load(saved)
fc.write_report(scratch / "run.html", most=0); fit.accuracy(by=[], weights="volume")
repr(fc); fc.to_polars(); fc.to_tsibble(); fc.quantile(0.1, 0.9); fc.accuracy(later)
fc.filter(region="region 0"); fc.filter_index(start=middle); fc.with_columns(z=1); fc.head()
fc.cumulative(); fc.total("quarter"); fit.departures(); fc.departures(); fit.discontinued()
base.reconcile(bottom_up("m")).forecast(h=12); base.reconcile(top_down("m")).forecast(h=12)
base.reconcile(middle_out("m")).forecast(h=12)
base.reconcile(min_trace("m", "wls_var")).forecast(h=12)
base.reconcile(min_trace("m", "mint_shrink")).forecast(h=12)
coherent.forecast(h=12).hilo(95); coherent.generate(h=12); coherent.stream(later)
coherent.forecast(h=12).cumulative(); repr(coherent), repr(coherent.forecast(h=12))
fit.stream(extended); fit.refit(extended); bind_rows(data, later)
bind_rows(fit, newcomers_fit)
fc.select("y"), fc.tail(); gappy.fill_gaps(full="end")
data.with_columns(z=inv_box_cox(box_cox(pl.col("y"), 0.3), 0.3))
tsibble(frame, "time", key, regular=False); tsibble(log, "time", key, duplicates="sum")
read_tsibble(log_csv, "time", key, duplicates="sum", every=period)
"""
CLASSIC = """
ts(y.values, frequency=12); as_ts(y); msts(y.values, [4, 12]); repr(y); window(y, start=time(y)[9])
head(y), tail(y), start(y), end(y), tsp(y), frequency(y), cycle(y); diff(y), lag(y)
ts_union(a=y, b=lag(y)), ts_intersect(a=y, b=lag(y))
fourier(y, 2); seasonaldummy(y); seasdummy(len(y), 12)
monthdays(months); InvBoxCox(BoxCox(y, 0.5), 0.5); BoxCox_lambda(y)
set_seed(1), rnorm(len(y)), runif(len(y)); sample(y.values); ma(y, 12); filter(y, [0.5, 0.5])
acf(y, plot=False), Acf(y, plot=False); pacf(y, plot=False), Pacf(y, plot=False)
ccf(y, y, plot=False), Ccf(y, y, plot=False); Box_test(y); ndiffs(y); nsdiffs(y); na_interp(holed)
seasonal_index(y); seasadj(decompose(y)); seasonal(stl(y, "periodic")); trendcycle(mstl(y))
remainder(stl(y, 13, robust=True)); decomp(y); mseastest(y); seasplot(y, outplot=0); trendtest(y)
cmav(y); coxstuart(y); geomean(y); wins(y); leadtrail(y); lagmatrix(y, [0, 1])
residout(diff(y), outplot=False)
abcxyz(abc(table), xyz(table, 12), outplot=False); nemenyi(table, plottype="none")
meanf(y); naive(y); snaive(y); rwf(y, drift=True); ses(y); holt(y); hw(y); forecast(ets(y))
predict(HoltWinters(y), 12); forecast(auto_arima(y)); forecast(Arima(y, (0, 1, 1), (0, 1, 1)))
arimaorder(arima(holed, (1, 1, 1))); es(y, h=12); sma(y, h=12); thetaf(y), theta_model(y); theta(y)
croston(y), croston_model(y); splinef(y), spline_model(y); stlf(y); bld_mbb_bootstrap(y, 10)
baggedETS(y, bld_mbb_bootstrap(y, 3)); baggedModel(y, bld_mbb_bootstrap(y, 3), meanf)
tbats_components(tbats(y)); forecast(bats(y)); dshw(y, 4, 12)
CV(tslm("y ~ trend + season", {"y": y})); tsCV(y, naive); accuracy(airline); simulate(airline)
fitted(airline), residuals(airline); checkresiduals(airline, plot=False); summary(airline)
coef(airline), vcov(airline), confint(airline), logLik(airline), nobs(airline), AIC(airline)
BIC(smooth), AICc(smooth), BICc(smooth), nparam(smooth), sigma(smooth), modelType(smooth)
rmultistep(smooth, 12); measures(y, y + 1, actuals(smooth))
forecast(ar(y)); forecast(arfima(y)); forecast(nnetar(y, repeats=2)); CVar(y, k=2, repeats=2)
predict(garch(diff(y))); forecast(adam(y)); forecast(ces(y)); auto_ces(y); msdecompose(y)
oes(y * (y > median)); forecast(stlm(y)); forecast(mean_model(y)), forecast(rw_model(y))
tsclean(holed); tsoutliers(y); adf_test(y); kpss_test(y); pp_test(y); dm_test(diff(y), diff(y) / 2)
arima_sim({"ar": 0.5, "ma": 0.3}, len(y)); diffinv(y); subset(y, season=1); aggregate(y); na_omit(y)
findfrequency(y); easter(months); bizdays(head(months, 1200))
repr(airline), repr(forecast(airline)); repr(smooth); airline.departures
"""
COMMANDS = """
command("forecast", csv, *columns, "-m", "SNAIVE", "-o", scratch / "out.csv")
command("forecast", parquet, *columns, "-m", "ETS", "-o", scratch / "out.parquet")
command("evaluate", parquet, *columns, "-m", "NAIVE", "--h", "3", "-o", scratch / "out.csv")
command("update", saved, later_csv, "-o", scratch / "out.parquet")
command("forecast", parquet, *columns, "-o", scratch / "out.parquet")
command("forecast", parquet, *columns, "-m", "NAIVE", "-o", scratch / "out.xlsx")
command("forecast", parquet, *columns, *naive_to_file, "--cumulative", "--quantile", "0.9")
command("forecast", parquet, *columns, *naive_to_file, "--hierarchy", "region / shop")
command("forecast", parquet, *columns, *naive_to_file, "--review", scratch / "review.csv")
command("forecast", log_csv, *columns, *naive_to_file, "--duplicates", "sum")
"""


def calls(text):
    return [call for line in text.strip().splitlines() for call in line.split("; ")]


def monthly(count):
    """Series of 36 to 96 months under two text keys. One in twenty has some nulls."""
    rng = np.random.default_rng(count)
    frame = simulated_months(count, 96)
    series, month = np.divmod(np.arange(frame.height), 96)
    missing = (series % 20 == 19) & (rng.random(frame.height) < 0.03)
    return frame.select(
        region="region " + pl.Series(series * 8 // count).cast(pl.String),
        shop="the shop that sells " + pl.col("id"),
        time="time",
        y=pl.when(pl.Series(~missing)).then("y"),
        x=rng.standard_normal(frame.height),
    ).filter(month >= (series * 37 + 24) % 61)


def hourly(length):
    """One series in a time zone with daylight saving. One value in a thousand is null."""
    rng, hours = np.random.default_rng(length), np.arange(length)
    level = 0.05 * rng.standard_normal(length).cumsum() + rng.standard_normal(length)
    y = 100 + 9 * np.sin(2 * np.pi * hours / 24) + 4 * np.sin(2 * np.pi * hours / 168) + level
    y[200::1000] = np.nan
    times = pl.lit(datetime(2010, 1, 1)).dt.replace_time_zone("Europe/London")
    return pl.select(
        region=pl.lit("region 0"),
        shop=pl.lit("a shop"),
        time=times + pl.duration(hours=pl.Series(hours)),
        y=pl.Series(y, nan_to_null=True),
        x=rng.standard_normal(length),
    )


def command(*arguments):
    from pyfable.cli import main

    with contextlib.redirect_stderr(io.StringIO()) as said:
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            if stop.code not in (0, 3):
                raise ValueError(said.getvalue()) from None


class Workload:
    """What the calls refer to, made when it is first needed. `scratch` is a directory."""

    key = ("region", "shop")
    columns = ("--index", "time", "--key", "region,shop", "--value", "y", "--gaps", "missing")

    def __init__(self, frame, scratch, model='ETS("y", trend="N", season="N")'):
        self.frame, self.scratch, self.model_call = frame, scratch, model

    def prepared(self, call, face=pf):
        """A function that makes the call, with all that it needs already at hand."""
        code, names = compile(call, call, "eval"), {"pl": pl, "command": command}
        for name in code.co_names:
            if hasattr(type(self), name) or name in vars(self):
                names[name] = getattr(self, name)
            elif name in face.__all__:
                names[name] = getattr(face, name)

        def run():
            with contextlib.redirect_stdout(io.StringIO()):
                return eval(code, names)

        return run

    def _file(self, name, write):
        path = self.scratch / f"{id(self)} {name}"
        write(path)
        return path

    def _later(self):
        rows = self.data.new_data(12)
        return rows.with_columns(x=0.5, y=100.0 + pl.int_range(pl.len()) % 7)

    def _newcomers(self):
        copies = self.frame.filter(region="region 0").with_columns(pl.col("shop") + ", new")
        return pf.tsibble(copies, "time", self.key)

    data = cached_property(lambda self: pf.tsibble(self.frame, "time", self.key))
    shuffled = cached_property(lambda self: self.frame.sample(fraction=1, shuffle=True, seed=0))
    gappy = cached_property(lambda self: self.data.filter(pl.col("x") < 1.5))
    period = cached_property(lambda self: "month" if self.frame["time"].dtype == pl.Date else "day")
    span = cached_property(lambda self: int(np.diff(self.data.offsets).max()))
    middle = cached_property(lambda self: self.frame["time"][self.frame.height // 2])
    later = cached_property(_later)
    newcomers = cached_property(_newcomers)
    newcomers_fit = cached_property(lambda self: self.newcomers.model(m=self.model))
    extended = cached_property(lambda self: pf.bind_rows(self.data, self.later, self.newcomers))
    log = cached_property(lambda self: pl.concat([self.frame, self.shuffled]))
    future = cached_property(lambda self: self.later.drop("y"))
    model = cached_property(lambda self: self.prepared(self.model_call)())
    fit = cached_property(lambda self: self.data.model(m=self.model))
    fc = cached_property(lambda self: self.fit.forecast(h=12))
    pair = cached_property(lambda self: self.data.model(a=pf.MEAN("y"), b=pf.NAIVE("y")))
    totals = cached_property(lambda self: self.data.aggregate_key("region/shop", pl.sum("y")))
    base = cached_property(lambda self: self.totals.model(m=pf.NAIVE("y")))
    coherent = cached_property(lambda self: self.base.reconcile(pf.min_trace("m", "wls_var")))
    saved = cached_property(lambda self: self._file("saved", self.fit.save))
    csv = cached_property(lambda self: self._file("a.csv", self.frame.write_csv))
    later_csv = cached_property(lambda self: self._file("b.csv", self.later.to_polars().write_csv))
    log_csv = cached_property(lambda self: self._file("c.csv", self.log.write_csv))
    parquet = cached_property(lambda self: self._file("a.parquet", self.frame.write_parquet))
    naive_to_file = property(lambda self: ("-m", "NAIVE", "-o", self.scratch / "out.parquet"))
    holed = cached_property(lambda self: self.data.select("y").to_ts())
    y = cached_property(lambda self: classic.na_interp(self.holed, linear=True))
    months = cached_property(lambda self: classic.ts(self.y.values, start=2000, frequency=12))
    median = cached_property(lambda self: np.median(self.y.values))
    table = cached_property(lambda self: self.y.values[: len(self.y) // 4 * 4].reshape(-1, 4))
    airline = cached_property(lambda self: classic.Arima(self.y, (0, 1, 1), (0, 1, 1)))
    smooth = cached_property(lambda self: classic.es(self.y, "ANN"))
