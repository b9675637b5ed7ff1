"""Tables of estimates and their tests, laid out as R prints them."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.printing.rformat import format_number, format_numbers, format_table

PRECISION = float(np.finfo(np.float64).eps)
HEADINGS = ("Estimate", "Std. Error", "t value", "Pr(>|t|)")
STARS = {0.001: "***", 0.01: "**", 0.05: "*", 0.1: "."}
LEGEND = "---\nSignif. codes:  0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"


def format_p_values(values: Iterable[float], digits: int = 5) -> list[str]:
    """R equivalent: ``format.pval``.

    >>> format_p_values([0.25, 0.0031, 1.5e-9, 0.0], digits=3)
    ['0.2500', '0.0031', '1.5e-09', '< 2e-16']
    """
    p = np.array(list(values), np.float64)
    cells = np.full(p.size, "NA", object)
    plain = p >= (1e-4 if digits > 1 else 1e-3)
    for group in (plain, ~plain & (p >= PRECISION)):
        cells[group] = format_numbers(p[group], digits)
    # The bound on the rest is cut to fit among the others, if there are any.
    width = max(map(len, cells[p >= PRECISION]), default=0)
    bound_digits = max(min(digits - 2, width - 7) if 0 < width < digits + 4 else digits - 2, 1)
    space = " " if bound_digits > 1 or width > 6 else ""
    cells[p < PRECISION] = f"<{space}{format_number(PRECISION, bound_digits)}"
    return cells.tolist()


def format_coefficients(
    names: Sequence[str], table: Floats, headings: Sequence[str] = HEADINGS, digits: int = 4
) -> str:
    """Rows of estimate, standard error, test statistic and p-value. R: ``printCoefmat``.

    >>> print(format_coefficients(["price"], np.array([[-1.52341, 0.25, -6.09364, 0.2]])))
          Estimate Std. Error t value Pr(>|t|)
    price   -1.523      0.250  -6.094      0.2
    """
    sizes, test_digits = table[:, :2].T.ravel(), max(min(digits - 1, 5), 1)
    visible = np.abs(sizes[np.isfinite(sizes) & (sizes != 0)])
    leading = math.floor(math.log10(visible.min())) + 1 if visible.size else 1
    decimals = max(digits - leading, 1)
    cells = format_numbers([round(size, decimals) for size in sizes.tolist()], digits)
    columns = [
        cells[: len(names)],
        cells[len(names) :],
        format_numbers(table[:, 2].round(test_digits), digits),
        format_p_values(table[:, 3], test_digits),
    ]
    # Estimates and errors are padded alike.
    width = max(map(len, cells), default=0)
    columns[:2] = ([cell.rjust(width) for cell in column] for column in columns[:2])
    headed = list(zip(headings, columns, strict=True))
    if not np.any(table[:, 3] < 0.1):
        return format_table(headed, names)
    stars = [next((mark for cut, mark in STARS.items() if p <= cut), " ") for p in table[:, 3]]
    padded = [mark.ljust(max(map(len, stars))) for mark in stars]
    return f"{format_table([*headed, ('', padded)], names)}\n{LEGEND}"
