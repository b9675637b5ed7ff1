"""What users have saved must open, whole, in every later release."""

import json
import zipfile

import numpy as np
import pytest

import pyfable as pf
from pyfable.compose.custom import Custom, CustomFit
from pyfable.core.panel import PerSeries
from pyfable.io.saved import kinds
from pyfable.io.saved.invariants import INVARIANTS
from pyfable.models.contract import Fit, Model
from pyfable.models.transform.steps import Pair, Step
from tests.recipes import level_series, series
from tests.saved.examples import HERE, answers

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

FIXTURES = sorted(HERE.glob("*.pyfable"))
MIGRATE = (
    "Files that users have saved must still open. Append a migration to MIGRATIONS in "
    "pyfable/tidy/saved/kinds.py, and add fixtures of the new format: see tests/saved/examples.py."
)


def saved_records():
    """The records of every fixture, as today's migrations leave them."""
    for path in FIXTURES:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read("pyfable.json"))
        kinds.migrate(manifest["records"], manifest["format"])
        yield from manifest["records"]


def test_saved_classes_keep_their_fields():
    for record in saved_records():
        kind, saved = record["kind"], set(record["fields"])
        assert kind in kinds.KINDS, f"The kind {kind!r} has gone. {MIGRATE}"
        now = set(kinds.fields_of(kind))
        assert now == saved, (
            f"{kinds.KINDS[kind].home} has gained {sorted(now - saved)} and lost "
            f"{sorted(saved - now)}. {MIGRATE}"
        )


def test_every_kind_is_in_a_fixture():
    lacking = set(kinds.KINDS) - {record["kind"] for record in saved_records()}
    assert not lacking, "Add an example with these to tests/saved/examples.py, and save it."
    assert any(path.name.startswith(f"format-{kinds.FORMAT}-") for path in FIXTURES), MIGRATE


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_an_old_file_gives_the_answers_that_it_gave(path):
    expected, found = json.loads(path.with_suffix(".json").read_text()), answers(pf.load(path))
    assert list(found) == list(expected)
    for model, columns in expected.items():
        assert found[model]["label"] == columns.pop("label")
        for name, values in columns.items():
            ours, saved = (np.array(x, float) for x in (found[model][name], values))
            np.testing.assert_allclose(ours, saved, 1e-9, 1e-12, err_msg=f"{model} {name}")


def descendants(cls):
    for child in cls.__subclasses__():
        yield child
        yield from descendants(child)


def test_every_model_and_fit_has_a_kind():
    for name in pf.__all__:
        getattr(pf, name)
    concrete = {
        cls
        for base in (Model, Fit, Step)
        for cls in descendants(base)
        if not cls.__abstractmethods__ and cls.__module__.startswith("pyfable.")
    }
    lacking = {cls for cls in concrete if kinds.name_of(cls) is None} - {Custom, CustomFit, Pair}
    assert not lacking, "Give each a line in KINDS, in pyfable/tidy/saved/kinds.py."


def test_a_record_that_subsets_itself_says_how_its_parts_fit():
    for kind in kinds.KINDS:
        cls = kinds.class_of(kind)
        assert kinds.name_of(cls) == kind
        if issubclass(cls, PerSeries) and cls.take is not PerSeries.take:
            assert kind in INVARIANTS or "offsets" in kinds.fields_of(kind)


def test_mables_and_tsibbles_hold_nothing_that_is_not_saved():
    fit = series(level_series()).model(pf.MEAN())
    assert set(vars(fit)) == {"data", "response_expression", "models"}, MIGRATE
    assert set(vars(fit.data)) == {"_frame", "index", "key", "interval", "offsets"}, MIGRATE


def test_a_migration_opens_the_files_from_before_it(tmp_path, monkeypatch):
    def halve_the_windows(records):
        for record in records:
            if record["kind"] in ("mean", "mean.fit"):
                record["fields"]["window"] //= 2

    old, new = tmp_path / "old", tmp_path / "new"
    series(level_series()).model(m=pf.MEAN(window=8)).save(old)
    monkeypatch.setattr(kinds, "MIGRATIONS", [*kinds.MIGRATIONS, halve_the_windows])
    monkeypatch.setattr(kinds, "FORMAT", kinds.FORMAT + 1)
    pf.load(old).save(new)
    assert [pf.load(path).models["m"].fit.inner.window for path in (old, new)] == [4, 4]
