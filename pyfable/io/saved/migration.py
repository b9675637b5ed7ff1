"""Reading format 1, whose records held kernels' settings and each composite's own bookkeeping.

Each step takes a record's fields, whose own records are built already, and gives them as
format 2 has them. Kinds that are not listed have not changed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.options import matches_r
from pyfable.tidy.mable.column import context_of
from pyfable.tidy.tsibble.tsibble import Tsibble

Fields = dict[str, Any]
# Makes and checks a record, from its kind and its fields.
Build = Callable[[str, Fields], Any]

# Format 2 has no records of these kinds. Their fields go to the step for what held them.
_DISSOLVED = ("tsibble", "ets.rules", "ets.plan", "es.method")
_MATCH_R_FLAGS = {"ets.rules": "as_fable", "es.method": "match_r", "arima.plan": "match_r"}
_RENAMED_KINDS = {"arima.plan": "arima.search"}
_DECOMPOSITION_FAILED = 1_000_000


def match_r_in_format_1(records: Iterable[Mapping[str, Any]]) -> bool | None:
    """The option that the models were fitted under, which only ETS, ES and ARIMA recorded."""
    flags = [
        bool(one["fields"][_MATCH_R_FLAGS[one["kind"]]])
        for one in records
        if one["kind"] in _MATCH_R_FLAGS
    ]
    return any(flags) if flags else None


def is_kind_of_format_1(kind: str) -> bool:
    return kind in _DISSOLVED or kind in _RENAMED_KINDS


def build_from_format_1(kind: str, fields: Fields, build: Build) -> Any:
    if kind in _DISSOLVED:
        return fields
    if kind in _STEPS:
        fields = _STEPS[kind](fields, build)
    return build(_RENAMED_KINDS.get(kind, kind), fields)


def _renaming(**new_names: str) -> Callable[[Fields, Build], Fields]:
    return lambda fields, _: {new_names.get(name, name): value for name, value in fields.items()}


def _mable(fields: Fields, build: Build) -> Fields:
    return fields.pop("data") | fields


def _power(fields: Fields, build: Build) -> Fields:
    squares = fields["exponent"] == 0.5 and matches_r("tidy.negative_root")
    return fields | {"squares_negatives": squares}


def _ets_fit(fields: Fields, build: Build) -> Fields:
    plan, form = fields.pop("plan"), fields.pop("model")
    return fields | {"form": form, "spec": plan["spec"], "fixed": tuple(plan["fixed"].tolist())}


def _es_fit(fields: Fields, build: Build) -> Fields:
    del fields["method"]
    return _renaming(plan="options", model="form")(fields, build)


def _arima_plan(fields: Fields, build: Build) -> Fields:
    del fields["trace"], fields["match_r"]
    return fields | {
        "walk": ("greedy", "steepest", "exhaustive")[fields["walk"]],
        "criterion": ("aicc", "aic", "bic")[fields["criterion"]],
        "method": ("CSS-ML", "ML", "CSS")[fields["method"]],
        "approximation": (False, True, None)[fields["approximation"]],
    }


def _arima_fit(fields: Fields, build: Build) -> Fields:
    search, orders, outcomes = fields.pop("plan"), fields.pop("orders"), fields.pop("outcomes")
    *_, d, D, _ = orders.T.copy()
    *_, constant, _, observations, estimated, conditional, centred, converged, _ = outcomes.T.copy()
    return fields | {
        "search": search,
        "arma_orders": orders[:, :4].copy(),
        "d": d,
        "D": D,
        "has_constant": constant == 1,
        "observations": observations,
        "estimated": estimated,
        "conditional": conditional == 1,
        "centred": centred == 1,
        "converged": converged == 1,
    }


def _decomposed_fit(fields: Fields, build: Build) -> Fields:
    members, used, reasons = fields.pop("parts"), fields.pop("used"), fields.pop("failures")
    own = [
        reasons[status] if status > _DECOMPOSITION_FAILED else None
        for status in fields["status"].tolist()
    ]
    return fields | {
        "members": members,
        "weights": used.astype(np.float64),
        "decomposition_failures": pl.Series(own, dtype=pl.String),
        "season_variance": np.zeros(len(own)),
    }


def _full_hierarchy(fields: Fields, build: Build) -> Fields:
    data = Tsibble(**fields.pop("data"))
    context = context_of(data, fields.pop("regressors"))
    rows, keys = (build("rows", vars(table)) for table in (context.rows, context.keys))
    return fields | {"context": build("context", vars(replace(context, rows=rows, keys=keys)))}


def _reconciled_fit(fields: Fields, build: Build) -> Fields:
    del fields["has_ended"]
    return _renaming(whole="hierarchy")(fields, build)


_STEPS: dict[str, Callable[[Fields, Build], Fields]] = {
    "mable": _mable,
    "transformation.power": _power,
    "ets.fit": _ets_fit,
    "brown.fit": _ets_fit,
    "es.fit": _es_fit,
    "arima.plan": _arima_plan,
    "arima.fit": _arima_fit,
    "combination.fit": _renaming(parts="members"),
    "auto.fit": _renaming(parts="members"),
    "decomposed.fit": _decomposed_fit,
    "reconciled.whole": _full_hierarchy,
    "reconciled.fit": _reconciled_fit,
}
