"""The manual's tables keep up with the package."""

import re
from pathlib import Path

import pyfable as pf
from pyfable import classic

DOCS = Path(__file__).parents[1] / "docs"
COVERED, NOT_COVERED = (DOCS / "from-r.md").read_text(encoding="utf-8").split("## Not covered")
EXPORTS = {f"pf.{name}" for name in pf.__all__} | set(classic.__all__)


def names_in(text, columns):
    """The names in code spans in some columns of the text's tables."""
    rows = [line.split("|")[1:-1] for line in text.splitlines() if line.startswith("|")]
    cells = " ".join(cell for row in rows for cell in row[columns])
    return set(re.findall(r"`([\w.]*)[^`]*`", cells))


def exists(name):
    if name.startswith("."):
        data = pf.datasets.a10()
        return any(hasattr(table, name[1:]) for table in (data, pf.Mable, pf.Fable))
    return name in EXPORTS


def test_every_export_is_in_the_table_from_r():
    assert EXPORTS - names_in(COVERED, slice(1, None)) == set()


def test_what_the_table_promises_exists():
    promised = names_in(COVERED[COVERED.index("## tsibble") :], slice(1, 2))
    assert len(promised) > 150
    assert [name for name in sorted(promised) if not exists(name)] == []


def test_what_the_table_disowns_does_not_exist():
    disowned = {name.replace(".", "_") for name in names_in(NOT_COVERED, slice(1, 2))}
    assert "Sthief" in disowned
    found = [name for name in disowned if any(map(exists, (name, f"pf.{name}", f".{name}")))]
    assert found == []
