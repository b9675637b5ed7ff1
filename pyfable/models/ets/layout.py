"""Where things lie in the arrays that ETS and ES share with their kernels."""

# A model's form is a row (error, trend, season) of these.
NONE, ADDITIVE, MULTIPLICATIVE = range(3)
ERROR, TREND, SEASON = range(3)

# A model's parameters are a row of these, then the seasonal states in the order of their use.
ALPHA, BETA, GAMMA, PHI, LEVEL, SLOPE, SEASONS = range(7)

# The rows of a history.
FITTED, LEVELS, SLOPES, SEASONALS = range(4)
# The columns of the sums over a series. MULTI_STEP is followed by further horizons.
SQUARES, ABSOLUTES, LOG_PREDICTIONS, MULTI_STEP = range(4)
