import contextlib

import polars as pl
import pytest
from hypothesis import given, strategies as st

import pyfable as pf
from pyfable.core.formula.expressions import constant
from pyfable.core.formula.syntax import Call, Literal, Name, parse
from tests.recipes import level_series, series

LEAVES = st.one_of(
    st.integers(0, 999).map(Literal),
    st.sampled_from([0.5, 1e-8, True, None, "Ad", 'say "x"']).map(Literal),
    st.sampled_from(["y", "a.b", "net sales", "TRUE", "größe", "2020"]).map(Name),
)
TREES = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds(
            Call, st.sampled_from(["-", "*", "/", "^", ":", "<=", "&"]), st.tuples(inner, inner)
        ),
        st.builds(Call, st.sampled_from(["-", "!"]), st.tuples(inner)),
        st.builds(lambda x, y: Call("f", (x,), (("k", y),)), inner, inner),
    ),
    max_leaves=12,
)


@given(TREES)
def test_a_printed_tree_parses_back(tree):
    assert parse(str(tree)) == tree


@given(st.text("ab1.e()+-*/^:~,=`\"' %!\n", max_size=25))
def test_any_text_parses_or_raises_a_value_error(text):
    with contextlib.suppress(ValueError):
        tree = parse(text)
        assert str(parse(str(tree))) == str(tree)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("-2^2", -4),
        ("2^-1", 0.5),
        ("2^3^2", 512),
        ("1 - 2 - 3", -4),
        ("-1:1", (-1, 0, 1)),
        ("3L", 3),
    ],
)
def test_precedence_is_rs(text, value):
    assert constant(parse(text)) == value


@pytest.mark.parametrize(
    "text", ["(" * 5000 + "y" + ")" * 5000, "y" + " - 1" * 5000, "-" * 5000 + "y"]
)
def test_deep_nesting_is_refused(text):
    with pytest.raises(ValueError, match="nested more than"):
        parse(text)


def test_keywords_and_formulas_give_the_same_model():
    assert pf.ETS(
        'y ~ error("M") + trend(c("Ad", "A"), alpha = 0.3) + season(period = 4)'
    ) == pf.ETS("y", error="M", trend=["A", "Ad"], alpha=0.3, period=4)
    assert pf.RW("y ~ drift()") == pf.RW("y", drift=True) != pf.RW("y")


@pytest.mark.parametrize("name", ["net sales", "a/b", "log(y)", "a ~ b", "Sales ($)", "1"])
def test_a_columns_name_is_that_column(name):
    data = pf.tsibble({"t": [1, 2], name: [3, 4], "y": [8, 9]}, "t")
    assert data.model(pf.NAIVE(name)).forecast(h=1)[".mean"][0] == 4
    assert data.model(pf.NAIVE(f"log(`{name}`) ~ lag(1)")).response == name


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ('y ~ trend("A"', "character 14"),
        ('y ~ trend("X")', "`trend` must be one of"),
        ("y ~ trend(A)", "Quote text"),
        ('y ~ trend("A", alfa = 1)', "no argument `alfa`"),
        ('y ~ trend("A") + trend("N")', "given twice"),
        ("y ~ price", "no regressors"),
        ("sales", "no column 'sales'"),
        ("system(y)", "not a function that formulas know"),
        ("y * 0", "cannot be undone"),
        ("box_cox(y)", "needs a column and a lambda"),
        ("y ~ trend(alpha = 1:1e9)", "not a constant"),
    ],
)
def test_bad_formulas_name_the_cause(formula, message):
    with pytest.raises(ValueError, match=message):
        series(level_series()).model(pf.ETS(formula))


def test_a_ratio_of_columns_is_a_response():
    data = pf.tsibble({"t": [1, 2, 3], "gdp": [2, 6, 12], "people": [1, 2, 3]}, "t")
    fit = data.filter(pl.col("t") < 3).model(pf.RW("gdp / people ~ drift()"))
    assert fit.response == "gdp/people"
    with pytest.warns(pf.PyfableWarning, match="too few observations for intervals"):
        forecast = fit.forecast(h=1)
    assert forecast.accuracy(data)["MAE"].item() == 0
