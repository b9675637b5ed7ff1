"""Forecasting on Dask or Spark. The engine reads, shuffles and writes; pyfable only fits."""

from pyfable.cluster.frames import forecast_frame
from pyfable.cluster.paths import Summary, forecast

__all__ = ["Summary", "forecast", "forecast_frame"]
