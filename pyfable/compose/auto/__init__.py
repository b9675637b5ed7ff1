"""AUTO, the default model.

A series is cleaned (`cleaning`), freed of its regressors (`regressors`) and put on the local clock
(`timeline`). Then the members that suit its calendar (`rosters`) are fitted and weighted (`team`).
"""
