"""Running the program on one series, and reading what it writes."""

import html
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from pyfable.core.arrays import Floats
from pyfable.core.errors import bad_call
from pyfable.core.state import record, shared
from pyfable.models.x13.spec import Specs, write_specs

NAMES = ("x13as_ascii", "x13as", "x13as_html", "x13ashtml")
# The tables of trend, seasonal and calendar effects, irregular part and adjusted series.
TABLES = {"x11": ("d12", "d16", "d13", "d11"), "seats": ("s12", "s16", "s13", "s11")}
MAX_OBSERVATIONS = 780
MAX_YEARS = 85
_JOB = "series"


class Refusal(Exception):
    """The program gave no decomposition for this series."""


@record("x13.summary")
class Summary:
    """The regression with ARIMA errors that the program fitted on the way."""

    # Each term with its estimate and standard error.
    coefficients: tuple[tuple[str, float, float], ...]
    # The program's diagnostics, under its own names.
    facts: Mapping[str, str]
    residuals: Floats = shared("rows")

    @property
    def transform(self) -> str:
        chosen = self.facts.get("aictrans") or self.facts.get("transform", "No")
        return "log" if chosen.startswith("Log(") else "none" if chosen.startswith("No") else chosen

    @property
    def mode(self) -> str:
        """How the components combine: "+", "*", or "" if in some other way."""
        named = self.facts.get("samode", "auto")
        if named.startswith(("auto", "SEATS")):
            return "*" if self.transform == "log" else "+"
        return "+" if named.startswith("add") else "" if named.startswith("pseudo") else "*"

    def number(self, name: str) -> float:
        try:
            return float(self.facts[name].split()[0])
        except (KeyError, IndexError, ValueError):
            return np.nan


def find_program() -> str | None:
    """The program's path: as X13_PATH gives it, or else on the PATH or beside Python."""
    names: tuple[str, ...]
    if given := os.environ.get("X13_PATH"):
        folders, names = given, (*NAMES, os.path.abspath(given))
    else:
        folders = os.pathsep.join([os.environ.get("PATH", ""), str(Path(sys.executable).parent)])
        names = NAMES
    found = next(filter(None, (shutil.which(name, path=folders) for name in names)), None)
    return found and os.path.abspath(found)


def require_program() -> str:
    if program := find_program():
        return program
    where = "at X13_PATH" if os.environ.get("X13_PATH") else "on the PATH"
    raise bad_call(
        f"X_13ARIMA_SEATS runs the US Census Bureau's program x13as, which is not {where}.",
        "install it with `conda install -c conda-forge x13as`, or set X13_PATH to its folder. "
        "`STL` needs no program.",
    )


def run(
    program: str, specs: Specs, y: Floats, first: int, period: int, timeout: float
) -> tuple[Floats, Summary]:
    """Decompose a series that starts `first` periods after the start of the year 0.

    Returns rows in the order of `TABLES`.
    """
    if y.size > MAX_OBSERVATIONS:
        raise Refusal(f"X-13ARIMA-SEATS takes at most {MAX_OBSERVATIONS} observations")
    if y.size > MAX_YEARS * period:
        raise Refusal(f"X-13ARIMA-SEATS takes at most {MAX_YEARS} years, its forecasts included")
    if not 1000 <= first // period <= 9900:
        raise Refusal("X-13ARIMA-SEATS needs years of four digits")
    years, seasons = np.divmod(first + np.arange(y.size), period)
    missing = min(-99999.0, 2 * float(np.nanmin(y)))  # a code that is not among the data
    rows = zip(years, seasons + 1, np.where(np.isnan(y), missing, y), strict=True)

    series = {"file": '"values.txt"', "format": '"datevalue"', "period": str(period)}
    wanted = {"series": series | {"missingcode": f"{missing:.15g}"}}
    wanted |= {name: dict(arguments) for name, arguments in specs}
    method = "x11" if "x11" in wanted else "seats"
    tables = list(TABLES[method])
    wanted[method]["save"] = f"({' '.join(tables)})"
    if {"arima", "automdl", "pickmdl", "regression", "outlier", "estimate", "seats"} & set(wanted):
        wanted.setdefault("estimate", {})["save"] = "(estimates residuals)"
    if "force" in wanted:
        wanted["force"]["save"] = tables[-1] = "saa"

    with tempfile.TemporaryDirectory(prefix="pyfable-x13-") as name:
        job = Path(name) / _JOB
        job.with_name("values.txt").write_text("".join(f"{a} {b} {c:.15g}\n" for a, b, c in rows))
        job.with_suffix(".spc").write_text(write_specs(wanted))
        try:
            finished = subprocess.run(
                [program, _JOB, "-n", "-s"],
                cwd=name,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise Refusal(f"X-13ARIMA-SEATS ran past its timeout of {timeout:g} s") from None
        except OSError as error:
            raise bad_call(f"The program {program} cannot be run: {error}.") from error
        parts = [_read_table(job, table) for table in tables]
        if finished.returncode or parts[-1].size < y.size:
            raise Refusal(_complaint(job, finished))
        facts = dict(re.findall(r"^([^:\n]+):[ \t]*(.*?)\s*$", _read(job, ".udg"), re.MULTILINE))
        summary = Summary(_coefficients(_read(job, ".est")), facts, _read_table(job, "rsd"))
    return _complete(parts, y, summary.mode == "*"), summary


def _complete(parts: list[Floats], y: Floats, multiplicative: bool) -> Floats:
    """SEATS writes no table for a component that its model lacks."""
    trend, season, irregular, adjusted = (part[: y.size] for part in parts)
    remove = np.divide if multiplicative else np.subtract
    if not season.size:
        season = np.nan_to_num(remove(y, adjusted), nan=multiplicative)
    if not irregular.size:
        irregular = remove(adjusted, trend if trend.size else adjusted.mean())
    table = np.array(
        [trend if trend.size else remove(adjusted, irregular), season, irregular, adjusted]
    )
    if not np.isfinite(table).all():
        raise Refusal("X-13ARIMA-SEATS gave components that are not finite")
    return table


def _read(job: Path, ending: str) -> str:
    file = job.with_name(_JOB + ending)
    return file.read_text("latin-1") if file.exists() else ""


def _number(text: str) -> float:
    """Fortran drops the E from a three-digit exponent, and writes stars for an overflow."""
    try:
        return float(re.sub(r"(?<=\d)([+-]\d{3})$", r"E\1", text.strip()))
    except ValueError:
        return np.nan


def _read_table(job: Path, table: str) -> Floats:
    lines = _read(job, f".{table}").splitlines()[2:]
    return np.array([_number(line.split()[-1]) for line in lines if line.strip()])


def _coefficients(estimates: str) -> tuple[tuple[str, float, float], ...]:
    found = []
    for cells in (line.split("\t") for line in estimates.splitlines()):
        if len(cells) >= 6 and cells[0] in ("AR", "MA"):
            name, numbers = f"{cells[0]}-{cells[1]}-{cells[3]}", cells[4:6]
        else:
            name, numbers = "".join(cells[1:2]).strip(), cells[2:4]
        if len(numbers) == 2 and not np.isnan(_number(numbers[0])):
            found.append((name, _number(numbers[0]), _number(numbers[1])))
    return tuple(found)


def _complaint(job: Path, finished: subprocess.CompletedProcess[bytes]) -> str:
    """The first error that the program reports; failing that, its last note."""
    page = html.unescape(re.sub(r"<[^>]*>", "", _read(job, "_err.html").replace("</p>", "\n\n")))
    text = "\n\n".join([_read(job, ".err"), page, finished.stdout.decode("latin-1")])
    errors = re.findall(r"ERROR:(.*?)(?:\n\s*\n|\Z)", text, re.DOTALL)
    notes = re.findall(r"(?:WARNING|NOTE):(.*?)(?:\n\s*\n|\Z)", text, re.DOTALL)
    if finished.returncode and not errors:
        return f"X-13ARIMA-SEATS stopped with exit status {finished.returncode}"
    said = " ".join((errors or notes[::-1] or ["it gave no decomposition"])[0].split())
    return f"X-13ARIMA-SEATS: {said[:400].rstrip('.')}"
