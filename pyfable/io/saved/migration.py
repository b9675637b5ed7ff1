"""Reading format 1, whose records held kernels' settings and each composite's own bookkeeping.

Each step takes a record's fields, whose own records are built already, and gives them as
format 2 has them. Kinds that are not listed have not changed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from pyfable.core.arrays import Bools
from pyfable.core.options import matches_r
from pyfable.models.matched.distribution import support_of
from pyfable.models.matched.kernels import REAL
from pyfable.models.theta import Theta, ThetaFit
from pyfable.tidy.mable.column import context_of
from pyfable.tidy.tsibble.tsibble import Tsibble

Fields = dict[str, Any]
# Makes and checks a record, from its kind and its fields.
Build = Callable[[str, Fields], Any]

# Format 2 has no records of these kinds. Their fields go to the step for what held them.
_DISSOLVED = ("tsibble", "ets.rules", "ets.plan", "es.method", "auto.long_seasons")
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


def _auto_fit(fields: Fields, build: Build) -> Fields:
    """One team of members, under additive seasons that each series had or went without."""
    y, status, old = fields["y"], fields["status"], fields["seasons"]
    count = len(y)
    unweighted = {
        "losses": np.empty((count, 0)),
        "widening": np.ones(count),
        "floors": np.full(count, -np.inf),
    }
    # Theta took its period from AUTO, and now has it itself.
    parts = tuple(
        replace(one, model=Theta(fields["period"])) if isinstance(one, ThetaFit) else one
        for one in fields["parts"]
    )
    members = {"members": parts, "weights": fields["weights"]}
    team = build("auto.team", {"y": y, "status": status} | members | unweighted)
    seasons = {"periods": old["periods"], "parts": old["seasons"], "variance": old["variance"]}
    seasons = build("auto.seasons", seasons | {"multiplicative": np.zeros(count, np.bool_)})
    adjusted = {"y": y, "status": status, "seasons": seasons, "inner": team, "prefix": ""}
    whole = build("auto.deseasonalised.fit", adjusted)

    blend = _grouped_by_seasons(whole, old["used"], build)
    zeros = np.zeros(count, np.int64)
    return {
        "y": y,
        "status": status,
        "model": fields["model"],
        "periods": tuple(period for period in old["periods"] if period >= 2),
        "support": np.where(fields["never_negative"], support_of(y), REAL),
        "kinds": zeros,
        "wild_counts": zeros,
        "learnt_from": y.lengths,
        "effects": None,
        "shifts": None,
        "timeline": build("auto.timeline", {"lengths": y.lengths, "starts": zeros}),
        "blend": blend,
    }


def _grouped_by_seasons(whole: Any, used: Bools, build: Build) -> Any:
    """A team for each set of seasons that some series used. `used` has a row for each series."""
    patterns, owner = np.unique(used, axis=0, return_inverse=True)
    teams = []
    for number, pattern in enumerate(patterns):
        member = whole.take(np.flatnonzero(owner == number))
        periods = tuple(compress(member.seasons.periods, pattern))
        parts = tuple(compress(member.seasons.parts, pattern))
        member = replace(member, seasons=replace(member.seasons, periods=periods, parts=parts))
        weights = np.ones((len(member.y), 1))
        teams.append(whole.inner.of(member.y, [member], weights) if periods else member.inner)
    fields = {"y": whole.y, "status": whole.status, "fits": tuple(teams), "owner": owner}
    return build("joined.fit", fields)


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
    "auto.fit": _auto_fit,
    "decomposed.fit": _decomposed_fit,
    "reconciled.whole": _full_hierarchy,
    "reconciled.fit": _reconciled_fit,
}
