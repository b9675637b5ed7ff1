import io
import json
import pickle
import zipfile
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings, strategies as st
from polars.testing import assert_frame_equal

import pyfable as pf
from pyfable.io.saved import archive
from tests.recipes import frame_of, keyed, level_series, noise, quarterly_series, series, wave
from tests.saved import examples
from tests.test_model_contract import AWKWARD, VALUES, Recent, exported_models

pytestmark = pytest.mark.filterwarnings("ignore::pyfable.PyfableWarning")

MODELS = [one for one in exported_models() if one.id != "own"]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "models.pyfable"


def reloaded(fit, path):
    fit.save(path)
    return pf.load(path)


def assert_same(loaded, fit, *verbs):
    assert_frame_equal(loaded.data.to_polars(), fit.data.to_polars(), check_exact=True)
    for verb in verbs or (lambda f: f.forecast(h=5).hilo(80),):
        assert_frame_equal(verb(loaded), verb(fit), check_exact=True)


@pytest.mark.parametrize("model", MODELS)
def test_every_model_comes_back_whole(model, path):
    data = keyed(AWKWARD, "1q")
    fit = data.model(m=model)
    assert_same(
        reloaded(fit, path),
        fit,
        lambda f: f.to_polars(),
        lambda f: f.failures(),
        lambda f: f.tidy(),
        lambda f: f.glance(),
        lambda f: f.augment().to_polars(),
        lambda f: f.forecast(h=5).hilo(80),
        lambda f: f.generate(h=2, times=3, seed=1).to_polars(),
        lambda f: f.refit(data, reestimate=True).forecast(h=2).hilo(80),
    )
    for changed in (fit.filter(k="b"), fit.refit(data)):
        assert_same(reloaded(changed, path), changed)


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=5)
@given(st.lists(st.lists(VALUES, min_size=1, max_size=30), min_size=1, max_size=3))
def test_no_real_fit_is_taken_for_a_damaged_one(tmp_path_factory, model, listed):
    fit = keyed({str(i): values for i, values in enumerate(listed)}, "1q").model(m=model)
    assert_same(reloaded(fit, tmp_path_factory.getbasetemp() / "any"), fit)


@pytest.mark.parametrize("name", ["models", "hierarchy", "decompositions"])
def test_options_regressors_hierarchies_and_decompositions_come_back(name, path):
    fit = examples.EXAMPLES[name]()
    assert repr(examples.answers(reloaded(fit, path))) == repr(examples.answers(fit))


def test_a_filtered_hierarchy_is_still_reconciled_with_the_rest(path):
    fit = examples.hierarchy().filter(k="b").select("mint")
    assert_same(reloaded(fit, path), fit)


@pytest.mark.parametrize(
    "times",
    [
        pl.int_range(30, dtype=pl.UInt8, eager=True) * 5,
        pl.date_range(date(2020, 2, 1), date(2022, 7, 1), "1mo", eager=True).dt.month_end(),
        pl.datetime_range(
            datetime(2024, 3, 30),
            datetime(2024, 4, 9),
            "6h",
            time_unit="ns",
            time_zone="Europe/Oslo",
            eager=True,
        ),
    ],
    ids=["counts", "month ends", "a time zone"],
)
def test_calendars_keys_and_other_columns_come_back(times, path):
    frame = pl.DataFrame({"t": times[:30], "y": level_series()}).with_columns(
        pl.lit("Tromsø\n'\"").cast(pl.Enum(["a", "Tromsø\n'\""])).alias("../key"),
        kind=pl.lit("007").cast(pl.Categorical),
        price=pl.lit(Decimal("1.10")),
        tags=pl.lit([1, 2]),
        nothing=None,
    )
    fit = pf.tsibble(frame, "t", ["../key", "kind"]).model(**{"../ø": pf.TSLM("y ~ trend()")})
    loaded = reloaded(fit, path)
    assert_same(loaded, fit)
    assert vars(loaded.data.interval) == vars(fit.data.interval)
    assert list(path.parent.iterdir()) == [path]


def test_long_seasons_and_models_of_components_come_back(path):
    daily = series(wave(7, 800) + wave(365.25, 800), "1d")
    for fit in (
        daily.model(pf.AUTO(), pf.TSLM('y ~ fourier("year", K = 2) + step("2002-01-05")')),
        daily.model(pf.STL()).components().rename({".model": "m"}).model(pf.NAIVE("season_adjust")),
    ):
        assert_same(reloaded(fit, path), fit)


def test_equal_models_make_equal_files_and_the_response_is_stored_once(path):
    data = series(noise(20_000))
    data.model(a=pf.MEAN()).save(path)
    one = path.read_bytes()
    pf.load(path).save(path)
    assert path.read_bytes() == one
    data.model(a=pf.MEAN(), b=pf.NAIVE(), c=pf.ETS()).save(path)
    assert path.stat().st_size < 1.1 * len(one)


def test_own_code_is_refused_and_the_old_file_stays(path):
    data = series(level_series())
    path.write_text("last month")
    own = pf.new_model(Recent)("y")
    for model in (own, own + pf.MEAN("y"), pf.MEAN(pf.new_transformation(np.log, np.exp)("y"))):
        with pytest.raises(ValueError, match="'mine' cannot be saved: it holds your own code"):
            data.model(fine=pf.MEAN("y"), mine=model).save(path)
    frame = frame_of([1, 2]).with_columns(thing=pl.Series([object(), object()], dtype=pl.Object))
    with pytest.raises(ValueError, match="'thing' holds Python objects"):
        pf.tsibble(frame, "t").model(pf.MEAN("y")).save(path)
    assert path.read_text() == "last month"


def test_an_interrupted_save_leaves_the_old_file(path, monkeypatch):
    fit = series(level_series()).model(pf.MEAN())
    fit.save(path)
    before = path.read_bytes()

    def interrupt(array):
        raise KeyboardInterrupt

    monkeypatch.setattr(archive, "raw_bytes", interrupt)
    with pytest.raises(KeyboardInterrupt):
        series(level_series()).model(pf.NAIVE()).save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_foreign_files_are_named_as_such(path):
    other = io.BytesIO()
    np.savez(other, y=[1])
    for content in (b"", b"t,y\n1,2\n", pickle.dumps({"a": 1}), other.getvalue()):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="is not a saved pyfable model"):
            pf.load(path)
    with pytest.raises(FileNotFoundError):
        pf.load(path.with_name("absent"))
    with pytest.raises(ValueError, match="needs a file's path"):
        pf.load(0)


def test_a_file_that_is_cut_short_or_has_a_changed_byte_is_refused_or_unharmed(path):
    fit = series(level_series()).model(pf.MEAN())
    fit.save(path)
    whole, expected = path.read_bytes(), fit.forecast(h=2).hilo(80)
    for size in range(50, len(whole), 97):
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="is damaged: it is cut short"):
            pf.load(path)
    refusals = []
    for at in range(0, len(whole), 7):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 0x11]) + whole[at + 1 :])
        try:
            loaded = pf.load(path)
        except ValueError as error:
            refusals.append(str(error))
        else:  # such as a date in the ZIP directory
            assert_frame_equal(loaded.forecast(h=2).hilo(80), expected)
    assert len(refusals) > len(whole) / 7 * 0.8
    assert all("is damaged" in text for text in refusals)


class Edited:
    """A saved file, changed with its checksums made good."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as saved:
            self.members = {name: saved.read(name) for name in saved.namelist()}
        self.manifest = json.loads(self.members.pop("pyfable.json"))

    def fields(self, kind):
        return next(one["fields"] for one in self.manifest["records"] if one["kind"] == kind)

    def change(self, kind, field, how):
        fields, arrays = self.fields(kind), self.manifest["arrays"]
        if not callable(how):
            fields[field] = how
            return self
        number = fields[field]["array"]
        old = np.frombuffer(self.members[f"arrays/{number}.bin"], arrays[number]["type"])
        new = np.asarray(how(old.reshape(arrays[number]["shape"])))
        fields[field] = {"array": len(arrays)}
        self.members[f"arrays/{len(arrays)}.bin"] = new.tobytes()
        arrays.append({"type": new.dtype.name, "shape": new.shape})
        return self

    def load(self, path, compression=zipfile.ZIP_STORED):
        with zipfile.ZipFile(path, "w", compression) as saved:
            for name, content in {
                "pyfable.json": json.dumps(self.manifest),
                **self.members,
            }.items():
                saved.writestr(name, content)
        return pf.load(path)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "models.pyfable"
    examples.models().save(path)
    return path


@pytest.mark.parametrize(
    ("kind", "field", "how"),
    [
        ("panel", "offsets", lambda a: a + np.arange(a.size)),
        ("panel", "offsets", lambda a: a[[0, 2, 1, 3]]),
        ("panel", "offsets", lambda a: a - [0, 1, 0, 0]),
        ("panel", "values", lambda a: a[:-1]),
        ("mable", "offsets", lambda a: a[[0, 3]]),
        ("mean.fit", "window", -5),
        ("prepared.fit", "status", lambda a: a + 1000),
        ("prepared.fit", "inner", "text"),
        ("prepared.fit", "inner", {"record": 10**6}),
        ("ets.fit", "form", lambda a: a + 30),
        ("ets.fit", "form", lambda a: a * 1.0),
        ("ets.fit", "skipped", lambda a: a - 3),
        ("ets.fit", "final", lambda a: a[:, :5]),
        ("ets.fit", "sigma2", lambda a: a[:1]),
        ("ets.fit", "fixed", [True]),
        ("es.options", "horizon", -1),
        ("sma.fit", "orders", lambda a: a + 100),
        ("holt_winters.fit", "final", lambda a: a[:, :2]),
        ("es.fit", "points", lambda a: a[:, :6]),
        ("croston.fit", "parameters", lambda a: a[:, :2]),
        ("arima.fit", "arma_orders", lambda a: -a),
        ("arima.search", "period", 10**9),
        ("arima.fit", "d", lambda a: a + 20),
        ("arima.fit", "coefficients", np.nan_to_num),
        ("arima.search", "widths", [9, 9, 9, 9]),
        ("arima.regressors", "values", lambda a: a[:, :0]),
        ("design", "twins", np.zeros_like),
        ("design", "recipes", []),
        ("tslm.fit", "coefficients", lambda a: a[:, :1]),
        ("best.fit", "owner", lambda a: a + 5),
        ("bagged", "times", 7),
        ("stl.smoother", "jump", 0),
    ],
)
def test_parts_that_disagree_never_reach_a_kernel(sound, path, kind, field, how):
    with pytest.raises(ValueError, match="is damaged"):
        Edited(sound).change(kind, field, how).load(path)


def test_a_file_names_nothing_but_registered_kinds(sound, path):
    assert list(Edited(sound).load(path).models) == list(pf.load(sound).models)
    for kind in ("builtins.dict", "pyfable.core.panel:Panel", "compose.custom:Custom"):
        edited = Edited(sound)
        edited.manifest["records"][0]["kind"] = kind
        with pytest.raises(ValueError, match="needs code that is not loaded"):
            edited.load(path)
    edited = Edited(sound)
    edited.manifest["arrays"][0]["type"] = "object"
    with pytest.raises(ValueError, match="is damaged"):
        edited.load(path)
    with pytest.raises(ValueError, match="has been compressed"):
        Edited(sound).load(path, zipfile.ZIP_DEFLATED)


def test_x13_options_are_checked_again(path):
    edited = Edited(examples.HERE / "format-1-x13.pyfable")
    edited.fields("x13")["specs"].append(["regression", [["file", "other.txt"]]])
    with pytest.raises(ValueError, match="is damaged"):
        edited.load(path)


def test_a_newer_file_asks_for_an_upgrade(sound, path):
    edited = Edited(sound)
    edited.manifest |= {"format": 99, "written_by": "9.1", "records": "anything"}
    with pytest.raises(ValueError, match=r"(?s)newer pyfable.*9\.1 wrote format 99.*upgrade"):
        edited.load(path)
    edited = Edited(sound)
    edited.manifest["written_by"], edited.manifest["records"][0]["kind"] = "9.1", "prophet"
    with pytest.raises(
        ValueError, match=r"(?s)9\.1 stored a model of the kind 'prophet'.*upgrade pyfable"
    ):
        edited.load(path)


def test_deeply_nested_models_come_back(path):
    model = pf.MEAN()
    for _ in range(100):
        model = pf.combination_model(model)
    fit = series(quarterly_series()).model(m=model)
    assert_same(reloaded(fit, path), fit)


@pytest.mark.parametrize(
    ("kind", "field", "how"),
    [
        ("tsibble", "offsets", lambda a: a[[0, 3]]),
        ("ets.fit", "model", lambda a: a + 30),
        ("arima.fit", "orders", lambda a: -a),
        ("arima.plan", "widths", [9, 9, 9, 9]),
        ("arima.plan", "walk", 7),
    ],
)
def test_a_migrated_file_is_checked_too(path, kind, field, how):
    with pytest.raises(ValueError, match="is damaged"):
        Edited(examples.HERE / "format-1-models.pyfable").change(kind, field, how).load(path)
