"""The codes that CES shares with its kernels."""

SEASONALITIES = ("none", "simple", "partial", "full")
NONE, SIMPLE, PARTIAL, FULL = range(4)

# A point is a = a0 + i a1, b = b0 + i b1, the level and its potential, and then for each season in
# the order of their use a seasonal state and its potential. The simple model has only the seasonal
# pair, which a smooths; the partial one has a real b, and no seasonal potential.
A0, A1, B0, B1, LEVEL, POTENTIAL, SEASONS = range(7)
PARAMETER_COUNTS = (2, 2, 3, 4)

# The rows of a history.
FITTED, LEVELS, POTENTIALS, SEASONALS, SEASONAL_POTENTIALS, HISTORY_ROWS = range(6)
