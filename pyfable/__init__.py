"""R's forecasting stack in Python: R's numbers, in a tidy API, on polars."""

from pyfable.core.lazy import lazy_namespace

__version__ = "0.1.0"

__getattr__, __dir__, __all__ = lazy_namespace(
    __name__,
    {
        "pyfable.core.errors": "PyfableWarning",
        "pyfable.core.options": "options",
        "pyfable.datasets": "datasets",
        "pyfable.tidy.calendar": "yearmonth yearquarter yearweek",
        "pyfable.tidy.tsibble": "Tsibble tsibble",
        "pyfable.tidy.time_verbs": "difference new_data",
    },
)
