"""Why a series could not be fitted. A failure is a status, so that it never stops a batch."""

OK = 0
NO_DATA = 1
TOO_SHORT = 2
INFINITE_VALUE = 3
OUTSIDE_TRANSFORMATION = 4
NOT_POSITIVE = 5
NOT_ESTIMABLE = 6
OUT_OF_RANGE = 7
NO_LAMBDA = 8
FIRST_MODEL_STATUS = 32  # a model numbers its own failures from here


REASONS = {
    NO_DATA: "every observation is missing",
    TOO_SHORT: "too few observations for this model",
    INFINITE_VALUE: "the series has an infinite value",
    OUTSIDE_TRANSFORMATION: (
        "the transformation is undefined for a value of the series, as log is for zero"
    ),
    NO_LAMBDA: (
        "there is no Box-Cox lambda: `guerrero` needs two whole cycles of positive values, and a "
        "column of lambdas needs a value"
    ),
    NOT_POSITIVE: "the model needs strictly positive data",
    NOT_ESTIMABLE: "no parameters gave a finite fit",
    OUT_OF_RANGE: "the values are too large or too small to square (beyond 1e±140); rescale them",
}
