"""What users have saved must open, whole, in every later release."""

import inspect
import json
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.compose.auto.seasons import Deseasonalised
from pyfable.compose.auto.smoothing import Smoothing
from pyfable.compose.custom import Custom, CustomFit
from pyfable.core.state import KIND_OF, KINDS, PerSeries
from pyfable.io.saved.archive import FORMAT
from pyfable.models.contract import Fit, Model
from pyfable.models.registry import import_own_models
from pyfable.models.transform.steps import Pair, Step
from tests.recipes import level_series, series
from tests.saved.examples import HERE, answers, future_of, models

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

FIXTURES = sorted(HERE.glob("*.pyfable"))
MIGRATE = (
    "Files that users have saved must still open. Give a new field a default, or else raise the "
    "format and migrate: see docs/saved-models.md."
)


def saved_records(format):
    for path in HERE.glob(f"format-{format}-*.pyfable"):
        with zipfile.ZipFile(path) as archive:
            yield from json.loads(archive.read("pyfable.json"))["records"]


def own_kinds():
    import_own_models()
    return {kind: cls for kind, cls in KINDS.items() if cls.__module__.startswith("pyfable.")}


def test_saved_classes_keep_their_fields():
    for stored in saved_records(FORMAT):
        kind, saved = stored["kind"], set(stored["fields"])
        assert kind in own_kinds(), f"The kind {kind!r} has gone. {MIGRATE}"
        parameters = inspect.signature(KINDS[kind]).parameters
        required = {name for name, one in parameters.items() if one.default is one.empty}
        assert required <= saved <= set(parameters), f"The fields of {kind} have changed. {MIGRATE}"


def test_every_kind_is_in_a_fixture():
    lacking = set(own_kinds()) - {stored["kind"] for stored in saved_records(FORMAT)}
    assert not lacking, "Add an example with these to tests/saved/examples.py, and save it."


# These bounds were wrong when they were saved, and are worked out afresh from the same estimates.
CORRECTED_BOUNDS = {("format-1-models", "croston"), ("format-1-models", "auto")}
CORRECTED_BOUNDS |= {
    (f"format-{format}-hierarchy", model) for format in (1, 2) for model in ("up", "down", "mint")
}


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_an_old_file_gives_the_answers_that_it_gave(path):
    if path.stem.endswith("network"):
        pytest.importorskip("torch")
    expected, found = json.loads(path.with_suffix(".json").read_text()), answers(pf.load(path))
    assert list(found) == list(expected)
    for model, columns in expected.items():
        assert found[model]["label"] == columns.pop("label")
        for name, values in columns.items():
            if "%" in name and (path.stem, model) in CORRECTED_BOUNDS:
                continue
            ours, saved = (np.array(x, float) for x in (found[model][name], values))
            np.testing.assert_allclose(ours, saved, 1e-9, 1e-12, err_msg=f"{model} {name}")


def descendants(cls):
    for child in cls.__subclasses__():
        yield child
        yield from descendants(child)


def test_every_model_and_fit_has_a_kind():
    import_own_models()
    concrete = {
        cls
        for base in (Model, Fit, Step)
        for cls in descendants(base)
        if not cls.__abstractmethods__ and cls.__module__.startswith("pyfable.")
    }
    # Users' own code is never saved, and AUTO keeps only the fits of its candidates.
    assert concrete - set(KIND_OF) == {Custom, CustomFit, Pair, Smoothing, Deseasonalised}


def test_a_record_that_subsets_itself_says_how_its_parts_fit():
    for cls in own_kinds().values():
        if issubclass(cls, PerSeries) and cls.take is not PerSeries.take:
            assert cls.is_consistent is not PerSeries.is_consistent


def test_mables_and_tsibbles_hold_nothing_that_is_not_saved():
    fit = series(level_series()).model(pf.MEAN())
    assert set(vars(fit)) == {"data", "response_expression", "models", "ended"}, MIGRATE
    derived = {"offsets", "_key_data", "_ends"}
    assert set(vars(fit.data)) - derived == {"_frame", "index", "key", "interval"}, MIGRATE


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("format-1-*.pyfable")), ids=lambda path: path.stem
)
def test_a_migrated_file_saves_in_todays_format_with_the_same_answers(path, tmp_path):
    migrated = pf.load(path)
    migrated.save(tmp_path / "again")
    assert answers(pf.load(tmp_path / "again")) == answers(migrated)


def test_a_migrated_fit_streams_and_keeps_its_reasons_like_a_fresh_one():
    old = pf.load(HERE / "format-1-models.pyfable")
    # The stepwise search of that file left one series without a model, which it now fits.
    # AUTO now has other members.
    old = old.select([name for name in old.models if name not in ("chosen", "auto")])
    fresh = models().select(list(old.models))
    rows = future_of(old, 1).with_columns(y=pl.lit(110.0))
    # Format 1 did not tell a missing lambda from a value outside the transformation.
    told_apart = fresh.failures()["reason"].str.contains("no Box-Cox lambda")
    assert_frame_equal(old.failures().drop("reason"), fresh.failures().drop("reason"))
    assert_frame_equal(old.failures().filter(~told_apart), fresh.failures().filter(~told_apart))
    assert_frame_equal(old.stream(rows).glance(), fresh.stream(rows).glance())


def test_a_migrated_auto_keeps_its_members_when_it_streams():
    old = pf.load(HERE / "format-1-models.pyfable").select("auto")
    later = old.stream(future_of(old, 1).with_columns(y=pl.lit(110.0)))
    assert_frame_equal(later.tidy(), old.tidy())
    assert later.forecast(h=2)[".mean"].is_finite().all()
