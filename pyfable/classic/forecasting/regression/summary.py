"""A regression's printouts on the classic face."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pyfable.classic.containers import Named, Record, Table
from pyfable.core.arrays import Floats
from pyfable.core.printing.coefficient_table import HEADINGS, format_coefficients, format_p_values
from pyfable.core.printing.rformat import format_named
from pyfable.models.tslm import report as tables
from pyfable.models.tslm.fit import TslmFit


def format_estimates(coefficients: Named) -> str:
    if not coefficients:
        return "No coefficients"
    return f"Coefficients:\n{format_named(dict(coefficients), digits=4, gap=2)}"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LinearSummary(Record):
    """R equivalent: the class ``summary.lm``. Collinear terms have no row in `coefficients`."""

    call: str
    residuals: Floats
    coefficients: Table
    sigma: float
    df: tuple[int, int, int]
    r_squared: float
    adj_r_squared: float
    fstatistic: Named | None
    engine: TslmFit

    @classmethod
    def of(cls, fit: TslmFit, call: str) -> Self:
        measures = {name: values[0].item() for name, values in fit.glance().items()}
        (names, table), residuals = tables.coefficient_table(fit), fit.innovations()
        estimated = np.flatnonzero(~np.isnan(table[:, 0]))
        rank, freedom = measures["rank"], measures["df.residual"]
        test = {"value": measures["statistic"], "numdf": tables.slopes(fit), "dendf": freedom}
        return cls(
            call=call,
            residuals=residuals[~np.isnan(residuals)],
            coefficients=Table(table[estimated], [names[at] for at in estimated], HEADINGS),
            sigma=measures["sigma2"] ** 0.5,
            df=(rank, freedom, len(names)),
            r_squared=measures["r_squared"],
            adj_r_squared=measures["adj_r_squared"],
            fstatistic=None if np.isnan(test["value"]) else Named(test),
            engine=fit,
        )

    def __repr__(self) -> str:
        fit, (rank, freedom, width) = self.engine, self.df
        if freedom > 5:
            residuals = tables.quartiles(self.residuals, 5)
        else:
            residuals = format_named({str(at): e for at, e in enumerate(self.residuals, 1)}, 4)
        collinear = (
            f" ({width - rank} not defined because of singularities)" if width > rank else ""
        )
        table = format_coefficients(*tables.coefficient_table(fit))
        lines = [
            f"\nCall:\n{self.call}\n\nResiduals:\n{residuals}\n",
            f"Coefficients:{collinear}\n{table}\n" if width else "No Coefficients\n",
            tables.error_line(fit),
        ]
        if dropped := fit.y.values.size - self.residuals.size:
            lines.append(
                f"  ({dropped} observation{'s' if dropped > 1 else ''} deleted due to missingness)"
            )
        if self.fstatistic is not None:
            lines += [
                f"Multiple R-squared:  {self.r_squared:5.4g},\t"
                f"Adjusted R-squared:  {self.adj_r_squared:5.4g} ",
                f"F-statistic: {self.fstatistic['value']:5.4g} on {tables.slopes(fit)} and "
                f"{freedom} DF,  p-value: {format_p_values(fit.glance()['p_value'], 4)[0]}",
            ]
        return "\n".join([*lines, ""])
