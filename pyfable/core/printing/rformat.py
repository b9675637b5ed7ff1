"""Numbers, vectors and tables laid out as R prints them."""

import math
from collections.abc import Iterable, Mapping, Sequence

LINE_WIDTH = 80


def format_numbers(values: Iterable[float], digits: int = 7) -> list[str]:
    """Give numbers the fewest common decimals that show each to `digits` significant digits.

    Scientific notation is used when it is shorter. R equivalent: ``format(x, trim = TRUE)``.

    >>> format_numbers([1460.6881, 2.5]), format_numbers([0.0001])
    (['1460.688', '2.500'], ['1e-04'])
    """
    numbers = [float(value) + 0.0 for value in values]  # adding zero clears a negative zero
    finite = [number for number in numbers if math.isfinite(number)]
    shapes = [_significant_digits_and_exponent(number, digits) for number in finite]
    decimals = max([0, *(needed - 1 - exponent for needed, exponent in shapes)])
    mantissa = max([0, *(needed - 1 for needed, _ in shapes)])

    def width(spec: str) -> int:
        return max((len(format(number, spec)) for number in finite), default=0)

    spec = min(f".{decimals}f", f".{mantissa}e", key=width)
    names = {math.inf: "Inf", -math.inf: "-Inf"}
    return [format(x, spec) if math.isfinite(x) else names.get(x, "NA") for x in numbers]


def _significant_digits_and_exponent(number: float, digits: int) -> tuple[int, int]:
    mantissa, exponent = f"{abs(number):.{digits - 1}e}".split("e")
    return max(len(mantissa.replace(".", "").rstrip("0")), 1), int(exponent)


def format_number(value: float, digits: int = 7) -> str:
    return format_numbers([value], digits)[0]


def format_named(values: Mapping[str, float], digits: int = 7, gap: int = 1) -> str:
    """A named vector: names above values, in columns of one width."""
    names, cells = list(values), format_numbers(values.values(), digits)
    width = max(map(len, names + cells), default=0)
    per_line = max(LINE_WIDTH // (width + gap), 1)
    return "\n".join(
        "".join(text.rjust(width) + " " * gap for text in row[start : start + per_line])
        for start in range(0, len(names), per_line)
        for row in (names, cells)
    )


def format_table(
    columns: Iterable[tuple[str, Sequence[str]]],
    row_names: Sequence[str] | None = None,
    gap: int = 1,
) -> str:
    """A matrix or data frame of (heading, cells) columns, wrapped into blocks that fit the line."""
    headed = [[heading, *cells] for heading, cells in columns]
    if not headed:
        return ""
    margin = [""] * len(headed[0]) if row_names is None else ["", *row_names]
    margin_width = max(map(len, margin))
    margin = [name.ljust(margin_width) for name in margin]
    blocks = [margin]
    for column in headed:
        width = max(map(len, column)) + gap
        if blocks[-1] is not margin and len(blocks[-1][0]) + width >= LINE_WIDTH:
            blocks.append(margin)
        blocks[-1] = [
            line + cell.rjust(width) for line, cell in zip(blocks[-1], column, strict=True)
        ]
    return "\n".join(line for block in blocks for line in block)
