"""A model as a call to fable. The call is a tree of data, of which no part is parsed by R."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from functools import reduce
from typing import Any

from pyfable.core.errors import bad_call
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, Name, Node, bind_arguments, parse
from pyfable.models.arfima.model import Arfima
from pyfable.models.arima.spec import Arima
from pyfable.models.autoregression.spec import Autoregression
from pyfable.models.contract import Model
from pyfable.models.croston.model import Croston
from pyfable.models.design.terms import Terms, function_of
from pyfable.models.ets.model import Ets
from pyfable.models.mean import Mean
from pyfable.models.nnetar.spec import Nnetar
from pyfable.models.random_walk import RandomWalk
from pyfable.models.theta import Theta
from pyfable.models.tslm.spec import Tslm

Tree = dict[str, Any]

# The only functions that a user's formula can make R call.
FUNCTIONS = (
    "+ - * / ^ %% : == != < <= > >= & | ! I c abs exp expm1 log log10 log1p log2 sqrt sin cos "
    "pmax pmin factor as.factor resp box_cox inv_box_cox guerrero vars"
)
_ORDERS = {name: name for name in ("p", "d", "q", "P", "D", "Q", "constant")}


def unsupported(what: str, hint: str | None = None) -> ValueError:
    return bad_call(f"`verify` cannot put {what} to R.", hint or "see docs/verify.md.")


def _tree(value: Any) -> Tree:
    return value if isinstance(value, dict) else {"kind": "value", "value": value}


def _call(name: str, /, *args: Any, **keywords: Any) -> Tree:
    """Keywords that are None are left to R's defaults."""
    given = {keyword: value for keyword, value in keywords.items() if value is not None}
    trees = [_tree(arg) for arg in (*args, *given.values())]
    return {"kind": "call", "name": name, "args": trees, "keywords": [""] * len(args) + [*given]}


def _as_written(value: Any) -> Tree:
    """fabletools can invert a transformation only if a negative number has its minus apart."""
    return _call("-", -value) if isinstance(value, int | float) and value < 0 else _tree(value)


class FableCall:
    """`columns` gives the name that each of the user's columns has in R."""

    def __init__(self, left: Node, columns: Mapping[str, str]) -> None:
        self.left, self.columns = left, columns

    def of(self, model: Model) -> Tree:
        writers: dict[type, Callable[[Any], Tree]] = {
            Ets: self._ets,
            Arima: self._arima,
            Tslm: self._tslm,
            Mean: self._mean,
            RandomWalk: self._random_walk,
            Theta: self._theta,
            Croston: self._croston,
            Autoregression: self._autoregression,
            Arfima: self._arfima,
            Nnetar: self._nnetar,
        }
        if type(model) not in writers:
            raise unsupported("this model", "verify the models that it is made of, if it has any.")
        return writers[type(model)](model)

    def _formula(self, *terms: Any) -> Tree:
        left = self._expression(self.left, self.columns)
        if not terms:
            return left
        return _call("~", left, reduce(lambda a, b: _call("+", a, b), terms))

    def _expression(self, node: Node, names: Mapping[str, str]) -> Tree:
        if isinstance(node, Name) and node.name in names:
            return {"kind": "symbol", "name": names[node.name]}
        if not isinstance(node, Call):
            return _as_written(constant(node))
        name = function_of(node) or ""
        if type(node) is not Call:
            raise unsupported("a transformation of your own")
        if name in ("box_cox", "BoxCox"):
            return self._box_cox(node, names)
        if name in ("trend", "season", "fourier"):
            return self._calendar(name, node)
        if name not in FUNCTIONS.split():
            raise unsupported(f"`{node}`", "make it a column first, with `.with_columns()`.")
        args = [self._expression(arg, names) for arg in node.args]
        if name == "+" and len(args) > 2:
            return reduce(lambda a, b: _call("+", a, b), args)
        return _call(name, *args, **{k: self._expression(v, names) for k, v in node.keywords})

    def _box_cox(self, node: Call, names: Mapping[str, str]) -> Tree:
        bound = bind_arguments(node, ("x", "lambda"))
        if bound["lambda"] == Literal("auto"):
            raise unsupported('`"auto"`', "write `guerrero(y, .period = 12)`, with your period.")
        return _call("box_cox", *(self._expression(bound[name], names) for name in ("x", "lambda")))

    def _calendar(self, name: str, node: Call) -> Tree:
        if name == "trend":
            if node.args or node.keywords:
                raise unsupported(f"`{node}`", "make it a column first, with `.with_columns()`.")
            return _call("trend")
        given = bind_arguments(node, ("period", "K"))
        return _call(name, **{keyword: constant(value) for keyword, value in given.items()})

    def _predictors(self, terms: Terms, intercept: bool | None) -> list[Any]:
        variables = [self._expression(node, self.columns) for node in terms.variables]
        products = (
            reduce(lambda a, b: _call(":", a, b), (variables[at] for at in product))
            for product in terms.products
        )
        return [*([] if intercept is None else [float(intercept)]), *products]

    def _ets(self, model: Ets) -> Tree:
        _require_defaults(model, "optimizer")
        smoothing = _pick(model, "alpha alpha_range beta beta_range phi phi_range")
        cycle = _pick(model, "period gamma gamma_range")
        formula = self._formula(
            _call("error", *_pick(model, "error").values()),
            _call("trend", *_pick(model, "trend").values(), **smoothing),
            _call("season", *_pick(model, "season").values(), **cycle),
        )
        return _call("ETS", formula, **_pick(model, "opt_crit nmse bounds ic restrict"))

    def _arima(self, model: Arima) -> Tree:
        _require_defaults(model, "seasonal_threshold trace")
        fixed: dict[str, dict[str, float]] = {"": {}, "s": {}}
        for term, value in model.fixed:
            part = term.rstrip("0123456789")
            if part not in ("ar", "ma", "sar", "sma"):
                raise unsupported(f"a fixed value for `{term}`")
            fixed[part[:-2]][term] = value
        ordinary, seasonal = (_call("list", **values) for values in fixed.values())
        intercept = model.terms.intercept if model.constant is None else model.constant
        formula = self._formula(
            *self._predictors(model.terms, intercept),
            _call("pdq", **_pick(model, "p d q p_init q_init"), fixed=ordinary),
            _call("PDQ", **_pick(model, "P D Q P_init Q_init period"), fixed=seasonal),
        )
        options = _pick(model, "ic stepwise greedy approximation method order_constraint")
        if "order_constraint" in options:
            options["order_constraint"] = self._expression(parse(model.order_constraint), _ORDERS)
        if level := _pick(model, "ndiffs_alpha"):
            options["unitroot_spec"] = _call("unitroot_options", **level)
        return _call("ARIMA", formula, **options)

    def _autoregression(self, model: Autoregression) -> Tree:
        order = _call("order", p=model.p, fixed=_call("list", **dict(model.fixed)))
        lags = _call("AR", p=model.p) if model.as_var else order
        formula = self._formula(*self._predictors(model.terms, model.constant), lags)
        return _call("VAR" if model.as_var else "AR", formula, ic=model.ic)

    def _arfima(self, model: Arfima) -> Tree:
        arma, fixed = model.arma, _call("list", **dict(model.arma.fixed))
        orders = _call(
            "pdq", **_pick(arma, "p q p_init q_init"), d_range=model.d_range, fixed=fixed
        )
        return _call(
            "ARFIMA",
            self._formula(*self._predictors(arma.terms, None), orders),
            **_pick(arma, "ic stepwise greedy approximation"),
            order_constraint=self._expression(parse(arma.order_constraint), _ORDERS),
        )

    def _nnetar(self, model: Nnetar) -> Tree:
        lags = _call("AR", **_pick(model, "p P period"))
        how = _pick(model.training, "n_networks scale_inputs decay maxit rang skip MaxNWts")
        formula = self._formula(*self._predictors(model.terms, None), lags)
        return _call("NNETAR", formula, n_nodes=model.n_nodes, **how)

    def _tslm(self, model: Tslm) -> Tree:
        if model.selection is not None or not model.approx_normal:
            raise unsupported("TSLM with `selection` or `approx_normal`")
        return _call("TSLM", self._formula(*self._predictors(model.terms, model.terms.intercept)))

    def _mean(self, model: Mean) -> Tree:
        window = [] if model.window is None else [_call("window", size=model.window)]
        return _call("MEAN", self._formula(*window))

    def _random_walk(self, model: RandomWalk) -> Tree:
        lag = [] if model.lag in (None, 1) else [_call("lag", model.lag)]
        drift = [_call("drift", fixed=model.fixed)] if model.drift else []
        return _call("RW" if model.lag == 1 else "SNAIVE", self._formula(*lag, *drift))

    def _theta(self, model: Theta) -> Tree:
        return _call("THETA", self._formula(_call("season", **_pick(model, "period method"))))

    def _croston(self, model: Croston) -> Tree:
        _require_defaults(model, "optimise")
        demand, interval = (
            {name: getattr(model, f"{part}_{name}") for name in ("initial", "param", "param_range")}
            for part in ("demand", "interval")
        )
        formula = self._formula(
            _call("demand", **demand), _call("interval", **interval, method=model.interval_method)
        )
        return _call("CROSTON", formula, **_pick(model, "opt_crit type"))


def _pick(model: Any, names: str) -> dict[str, Any]:
    """Those of these settings that the user changed. R's own defaults serve for the others."""
    defaults = {field.name: field.default for field in fields(model)}
    values = {name: getattr(model, name) for name in names.split()}
    return {name: value for name, value in values.items() if value != defaults[name]}


def _require_defaults(model: Model, names: str) -> None:
    for name, value in _pick(model, names).items():
        raise unsupported(f"`{name}={value!r}`", "R lacks it.")
