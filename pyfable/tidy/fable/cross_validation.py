"""Backtesting models on a tsibble."""

from pyfable.compose.backtest.forecaster import Draws
from pyfable.compose.backtest.hierarchies import Reconciled, hierarchy_spans
from pyfable.compose.backtest.origins import Length, Origins
from pyfable.compose.backtest.trials import run_trials
from pyfable.compose.best import Best
from pyfable.compose.hierarchy.branches import require_sums
from pyfable.compose.hierarchy.methods import Reconciliation
from pyfable.compose.parts import composite
from pyfable.core.errors import bad_call, require_columns, whole_number
from pyfable.core.formula.syntax import Name
from pyfable.core.wording import argument_name
from pyfable.models.definition import Definition
from pyfable.models.transform.response import split_response
from pyfable.tidy.fable.backtest import OWN_COLUMNS, Backtest
from pyfable.tidy.mable.column import context_of, refuse_lost_zeros, response_panel
from pyfable.tidy.mable.responses import with_one_response
from pyfable.tidy.tsibble.gaps import require_no_gaps
from pyfable.tidy.tsibble.time_verbs import require_regular
from pyfable.tidy.tsibble.tsibble import Tsibble


def cross_validate(
    data: Tsibble,
    /,
    *definitions: Definition | Reconciliation,
    h: Length | None = None,
    origins: int | None = None,
    step: Length = 1,
    init: Length | None = None,
    window: Length | None = None,
    simulate: bool = False,
    bootstrap: bool = False,
    times: int = 5000,
    seed: int = 0,
    check_sums: bool = True,
    **named: Definition | Reconciliation,
) -> Backtest:
    """Fit the models afresh at rolling origins in every series, and forecast from each.

    Lengths are numbers of periods, or text such as "2 years". Regressors take their actual future
    values, so the errors leave out those of forecasting them.

    Parameters
    ----------
    *definitions, **named
        Models, and reconciliations of them, as in ``ets=pf.ETS(), mint=pf.min_trace("ets")``.
        With a reconciliation, all the series of a hierarchy have the same origins.
    h
        The horizon; by default, one seasonal cycle.
    origins
        How many, counted back from `h` before each series' last observation. By default 5,
        unless `init` is given.
    step
        The distance between origins.
    init
        The least training data. Without `origins`, origins run from here to the end of each series,
        as with `stretch_tsibble`, and the last few have fewer than `h` values to be tested on.
    window
        Train on at most this much of the latest data. By default, the window expands.
    simulate, bootstrap, times, seed
        As for `Mable.forecast`.
    check_sums
        As for `Mable.reconcile`.

    Notes
    -----
    R equivalent: ``stretch_tsibble() |> model() |> forecast()``, without the copies of the data.

    Examples
    --------
    >>> tested = cross_validate(pf.datasets.a10(), ets=pf.ETS(), snaive=pf.SNAIVE(), h=2)
    >>> tested.accuracy(by="h", measures="MASE").select("h", ".model", ".n").rows()
    [(1, 'ets', 5), (1, 'snaive', 5), (2, 'ets', 5), (2, 'snaive', 5)]
    """

    plan = Origins(h, origins, step, init, window)
    times, seed = whole_number("times", times), whole_number("seed", seed, least=0)
    names = (*map(str, definitions), *named)
    models = (*definitions, *named.values())
    bases = {
        name: model
        for name, model in zip(names, models, strict=True)
        if not isinstance(model, Reconciliation)
    }
    methods = [model for model in models if isinstance(model, Reconciliation)]
    for method in methods:
        if method.model not in bases:
            raise bad_call(
                f"{method} needs a base model named {method.model!r} in the same backtest.",
                f"add one, as in `{method.model}=pf.ETS()`.",
            )
    together = composite(
        "cross_validate()", Best, [*bases.values()], names=tuple(bases), plan=plan, measure="RMSE"
    )
    if len(set(names)) < len(names):
        raise bad_call("The same model is given twice.", "name them, as in `a=..., b=...`.")
    if taken := [name for name in OWN_COLUMNS if name in (*data.key, data.index)]:
        raise bad_call(
            f"A backtest has a column {taken[0]!r}, but a key or the index has that name.",
            "change it with `.rename()`.",
        )
    if not len(data):
        raise bad_call("The tsibble has no rows to backtest on.", "check any filter before it.")
    left, rivals = together.resolve(data.columns)
    assert isinstance(rivals, Best)
    response = split_response(left or Name(data.only_measured("cross_validate()")))[0]
    require_columns(rivals.regressors, data.columns)
    require_regular(data, "A backtest")
    require_no_gaps(data, "A backtest")

    data, response = with_one_response(data, response, rivals.parts)
    y = response_panel(data, response)
    context = context_of(data, rivals.regressors)
    refuse_lost_zeros(data, y, rivals.regressors)
    if methods and check_sums:
        require_sums(y, context)
    windows = plan.place(y, context, hierarchy_spans(y, context) if methods else None)
    if not len(windows):
        raise bad_call(
            f"No series is long enough for one origin; the longest has {y.lengths.max():,} rows.",
            f"lower {argument_name('h')} ({windows.steps:,})"
            + (f" or {argument_name('init')}." if init else "."),
        )
    draws = Draws(bool(simulate), bool(bootstrap), times, seed)
    parts = dict(zip(bases, rivals.parts, strict=True))
    entries = [
        Reconciled(model, names.index(model.model))
        if isinstance(model, Reconciliation)
        else parts[name]
        for name, model in zip(names, models, strict=True)
    ]
    trials = run_trials(entries, y, context, windows, draws)
    return Backtest(data, response, names, rivals, trials).warn_of_failures()
