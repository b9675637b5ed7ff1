"""Every class that a saved file can hold, under a name that never changes.

A class may move or be renamed: correct its line here. If it gains, loses or renames a field, or a
field changes its meaning, files that users have saved must still open: add a migration.
"""

import functools
import inspect
from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple

Records = list[dict[str, Any]]

# Migration n rewrites, in place, the records of format n as those of format n + 1.
MIGRATIONS: list[Callable[[Records], None]] = []
FORMAT = 1 + len(MIGRATIONS)


class Kind(NamedTuple):
    home: str  # within pyfable
    # The axes of its arrays, where n is the number of series. Other arrays have the one axis n.
    axes: str = ""


KINDS = {
    "mable": Kind("tidy.mable.mable:Mable"),
    "tsibble": Kind("tidy.tsibble.tsibble:Tsibble", "offsets:edges"),
    "column": Kind("tidy.mable.modelling:ModelColumn"),
    "interval": Kind("core.time.interval:Interval"),
    "panel": Kind("core.panel:Panel", "values:rows offsets:edges"),
    "rows": Kind("core.context:Rows", "offsets:edges"),
    "formula.literal": Kind("core.formula.syntax:Literal"),
    "formula.name": Kind("core.formula.syntax:Name"),
    "formula.call": Kind("core.formula.syntax:Call"),
    "transformation": Kind("models.transform.steps:Transformation"),
    "transformation.affine": Kind("models.transform.steps:Affine"),
    "transformation.exp": Kind("models.transform.steps:Exp"),
    "transformation.power": Kind("models.transform.steps:Power"),
    "transformation.box_cox": Kind("models.transform.steps:BoxCox"),
    "prepared": Kind("models.transform.prepared:Prepared"),
    "prepared.fit": Kind("models.transform.prepared:PreparedFit"),
    "mean": Kind("models.mean:Mean"),
    "mean.fit": Kind("models.mean:MeanFit"),
    "random_walk": Kind("models.random_walk:RandomWalk"),
    "random_walk.fit": Kind("models.random_walk:RandomWalkFit", "last:n,lags age:n,lags"),
    "ets": Kind("models.ets.spec:Ets"),
    "ets.rules": Kind("models.ets.kernels.blocks:Rules"),
    "ets.plan": Kind("models.ets.estimate:Plan", "candidates:models starts:models,4 fixed:4"),
    "ets.fit": Kind("models.ets.fit:EtsFit", "parameters:n,width final:n,width"),
    "es": Kind("models.es.spec:Es"),
    "es.pool": Kind("models.es.pools:Pool"),
    "es.options": Kind("models.es.options:Options"),
    "es.method": Kind("models.es.kernels.layout:Method"),
    "es.fit": Kind("models.es.fit:EsFit", "points:n,width"),
    "es.combination": Kind("models.es.fit:EsCombination", "weights:n,members"),
    "brown": Kind("models.brown.model:Brown"),
    "brown.fit": Kind("models.brown.model:BrownFit"),
    "croston": Kind("models.croston.model:Croston"),
    "croston.fit": Kind("models.croston.model:CrostonFit", "parameters:n,4"),
    "theta": Kind("models.theta:Theta"),
    "theta.seasons": Kind("models.theta:Seasons"),
    "theta.fit": Kind("models.theta:ThetaFit"),
    "arima": Kind("models.arima.spec:Arima"),
    "arima.plan": Kind("models.arima.kernels.plan:Plan"),
    "arima.regressors": Kind("models.arima.task:Regressors", "values:rows,names offsets:edges"),
    "arima.fit": Kind(
        "models.arima.fit:ArimaFit",
        "orders:n,7 outcomes:n,12 coefficients:n,width fixed:n,width covariance:n,width "
        "left_out:n,regressors",
    ),
    "design": Kind("models.design.matrix:Design", "present:n,columns"),
    "design.terms": Kind("models.design.terms:Terms"),
    "design.clock": Kind("models.design.clock:Clock"),
    "design.variable": Kind("models.design.variables:Variable"),
    "design.curve": Kind("models.design.variables:Curve"),
    "design.category": Kind("models.design.variables:Category", "seen:n,levels"),
    "design.polynomials": Kind(
        "models.design.bases:Polynomials", "centres:n,centres ratios:n,ratios norms:n,norms"
    ),
    "design.splines": Kind("models.design.bases:Splines", "knots:n,knots"),
    "tslm": Kind("models.tslm.spec:Tslm"),
    "tslm.selection": Kind("models.tslm.estimate:Selection"),
    "tslm.sample": Kind("models.tslm.fit:Sample"),
    "tslm.fit": Kind(
        "models.tslm.fit:TslmFit",
        "included:n,width coefficients:n,width variances:n,width sums:n,sums",
    ),
    "combination": Kind("compose.combination:Combination"),
    "combination.fit": Kind("compose.combination:CombinationFit", "weights:n,parts"),
    "auto": Kind("compose.auto.model:Auto"),
    "auto.long_seasons": Kind("compose.auto.long_seasons:LongSeasons", "used:n,periods"),
    "auto.fit": Kind("compose.auto.model:AutoFit", "weights:n,parts"),
    "best": Kind("compose.best:Best"),
    "best.origins": Kind("compose.backtest.origins:Origins"),
    "best.fit": Kind("compose.best:BestFit", "losses:n,candidates"),
    "bagged": Kind("compose.bagging.model:Bagged"),
    "bagged.fit": Kind("compose.bagging.model:BaggedFit"),
    "decomposed": Kind("compose.decomposed:Decomposed"),
    "decomposed.part": Kind("compose.decomposed:Part"),
    "decomposed.fit": Kind("compose.decomposed:DecomposedFit", "used:n,parts"),
    "reconciled.bottom_up": Kind("compose.hierarchy.methods:BottomUp"),
    "reconciled.top_down": Kind("compose.hierarchy.methods:TopDown"),
    "reconciled.min_trace": Kind("compose.hierarchy.methods:MinTrace"),
    "reconciled.hierarchy": Kind(
        "compose.hierarchy.structure:Hierarchy",
        "levels:levels,keys bottom:bottom holders:levels,bottom",
    ),
    "reconciled.branch": Kind("compose.hierarchy.reconciled:Branch"),
    "reconciled.whole": Kind("tidy.mable.reconciling:Whole"),
    "reconciled.fit": Kind("tidy.mable.reconciling:ReconciledFit"),
    "decomposition.fit": Kind("models.decomposition:DecompositionFit"),
    "classical": Kind("models.classical.model:Classical"),
    "classical.fit": Kind("models.classical.model:ClassicalFit"),
    "stl": Kind("models.stl:StlModel"),
    "stl.engine": Kind("stats.stl.decompose:Stl"),
    "stl.smoother": Kind("stats.stl.decompose:Smoother"),
    "x13": Kind("models.x13.model:X13"),
    "x13.summary": Kind("models.x13.program:Summary", "residuals:rows"),
    "x13.fit": Kind("models.x13.model:X13Fit"),
}
_NAMES = {f"pyfable.{kind.home}": name for name, kind in KINDS.items()}


def migrate(records: Records, version: int) -> None:
    for migration in MIGRATIONS[version - 1 :]:
        migration(records)


@functools.cache
def class_of(name: str) -> type:
    module, attribute = KINDS[name].home.split(":")
    return getattr(import_module(f"pyfable.{module}"), attribute)


def name_of(cls: type) -> str | None:
    return _NAMES.get(f"{cls.__module__}:{cls.__qualname__}")


@functools.cache
def fields_of(name: str) -> tuple[str, ...]:
    """What is saved of a class: the arguments that construct it."""
    return tuple(inspect.signature(class_of(name)).parameters)
