"""The specification of a time series linear model."""

from collections.abc import Sequence
from typing import ClassVar, Literal, Self

from pyfable.core.context import Context
from pyfable.core.errors import bad_call, one_of
from pyfable.core.formula.syntax import Node, parse
from pyfable.core.panel import Panel
from pyfable.core.state import record
from pyfable.models.contract import Model
from pyfable.models.definition import Definition, Family, Formula
from pyfable.models.design import Design, Terms
from pyfable.models.registry import register
from pyfable.models.tslm.estimate import CRITERIA, SEARCHES, Selection, positions_of, select
from pyfable.models.tslm.fit import TslmFit


@record("tslm")
class Tslm(Model):
    terms: Terms
    selection: Selection | None = None
    approx_normal: bool = True

    needs_consecutive_rows: ClassVar[bool] = False

    @classmethod
    def of(
        cls,
        predictors: Sequence[Node] = (),
        selection: str | None = None,
        ic: str | None = None,
        keep: str | Sequence[str] | None = None,
        approx_normal: bool = True,
    ) -> Self:
        terms = Terms.of(predictors)
        one_of("approx_normal", approx_normal, (True, False))
        if selection is None:
            if ic is not None or keep is not None:
                raise bad_call(
                    "`ic` and `keep` only apply when terms are selected.",
                    'add `selection="best_subset"` or `selection="stepwise"`.',
                )
            return cls(terms, None, approx_normal)
        criterion = "aicc" if ic is None else str(ic).lower()
        kept = [keep] if isinstance(keep, str) else keep or ()
        search = Selection(
            one_of("selection", selection, SEARCHES),
            one_of("ic", "adj_r_squared" if criterion == "adjr2" else criterion, CRITERIA),
            positions_of(Terms.of(parse(str(text)) for text in kept), terms),
        )
        search.candidates(terms)  # refuses a search that would not end
        return cls(terms, search, approx_normal)

    @property
    def regressors(self) -> tuple[str, ...]:
        return self.terms.columns

    def fit(self, y: Panel, context: Context) -> TslmFit:
        design = Design.learn(self.terms, y, context)
        included = design.present if self.selection is None else select(y, design, self.selection)
        return TslmFit.of(y, design, included, self.approx_normal)


_FAMILY = Family("TSLM", Tslm.of, takes_predictors=True)


@register
def TSLM(
    formula: Formula = None,
    *,
    selection: Literal["best_subset", "stepwise", "backward", "forward"] | None = None,
    ic: Literal["aicc", "aic", "bic", "cv", "adj_r_squared"] | None = None,
    keep: str | Sequence[str] | None = None,
    approx_normal: bool | None = None,
) -> Definition:
    """Linear regression on trend, season and other predictors.

    Parameters
    ----------
    formula
        An R formula. Its right side takes columns, expressions, interactions, ``trend()``,
        ``season()``, ``fourier()``, ``lag()``, ``spike()``, ``step()``, ``trading_days()``,
        ``factor()``, ``poly()``, ``ns()`` and ``bs()``. Without one, the model is a constant.
    selection
        Choose each series' terms among the formula's: the best of all subsets (of up to 20 terms),
        or by steps. "stepwise" starts from all the terms and both drops and adds.
    ic
        The measure that decides the selection; "aicc" by default.
    keep
        Terms that the selection must not drop.
    approx_normal
        False gives Student's t forecasts, which are exact; by default they are normal.

    Notes
    -----
    R equivalent: ``fable::TSLM``, where `approx_normal` belongs to ``forecast()``.

    Examples
    --------
    >>> fit = pf.datasets.us_change().model(lm=TSLM("Consumption ~ Income + lag(Savings)"))
    >>> fit.tidy()["term"].to_list()
    ['(Intercept)', 'Income', 'lag(Savings)']
    """
    return _FAMILY.define(
        formula, selection=selection, ic=ic, keep=keep, approx_normal=approx_normal
    )
