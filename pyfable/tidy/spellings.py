"""What to write in place of a dplyr or polars verb that the tidy tables spell otherwise."""

import difflib

import polars as pl

# The verb as users may write it, and ours, whose method comes first.
_SPELLINGS = {
    "mutate with_column": "with_columns(...)",
    "transmute": "select(...)",
    "left_join": 'join(other, how="left")',
    "inner_join": 'join(other, how="inner")',
    "full_join": 'join(other, how="full")',
    "semi_join": 'join(other, how="semi")',
    "anti_join": 'join(other, how="anti")',
    "drop_na dropna drop_nans": "drop_nulls()",
    "unpivot melt gather": "pivot_longer(columns)",
    "pivot spread": "pivot_wider(names_from, values_from)",
    "slice_head limit": "head(n)",
    "slice_tail": "tail(n)",
    "groupby": "group_by(...)",
    "agg": "summarise(...)",
    "group_by_dynamic resample": "index_by(...).summarise(...)",
    "upsample": "fill_gaps()",
    "ffill forward_fill": "fill(...)",
    "fill_null fillna replace_na": 'with_columns(pl.col("y").fill_null(...))',
    "rolling slide_dbl rollmean": 'with_columns(m=pf.slide_dbl("y", before=3, after=3))',
    "as_tibble collect": "to_polars()",
    "sort": "arrange(...)",
    "unique": "distinct(...)",
    "tally": "count()",
    "unpack_hilo": "hilo()",
    "as_ts": "to_ts()",
    "fit": "model(...)",
    "predict": "forecast(h=...)",
    "plot": "autoplot()",
}
_METHODS = {verb: ours for verbs, ours in _SPELLINGS.items() for verb in verbs.split()}
_ELSEWHERE = {
    "bind_rows": "write `pf.bind_rows(a, b)`.",
    "vstack": "write `pf.bind_rows(a, b)`.",
    "update_tsibble": "write `pf.tsibble(data, index=..., key=...)`.",
    "index_by": "a forecast's steps are not independent, so sum the paths from `.generate()`.",
    "pull": 'write `data["name"]`.',
}


class NoSuchVerbError(AttributeError):
    """Its hint is worked out only when it is shown, since `hasattr` raises it often."""

    def __str__(self) -> str:
        kind, name = self.args
        return f"A {kind.__name__.lower()} has no `{name}`.\n\nHint: {_hint(kind, name)}"


def _hint(kind: type, name: str) -> str:
    own = [one for one in dir(kind) if not one.startswith("_")]
    if name in _METHODS and _METHODS[name].partition("(")[0] in own:
        return f"write `.{_METHODS[name]}`."
    if name in _ELSEWHERE:
        return _ELSEWHERE[name]
    if hasattr(pl.DataFrame, name):
        return f"that is polars' own; write `.to_polars().{name}`."
    if near := difflib.get_close_matches(name, own, n=1):
        return f"did you mean `.{near[0]}`?"
    return "for other verbs, go through `.to_polars()`."
