"""Forecasting from Parquet to Parquet on Dask or Spark."""

from pyfable.cluster.job import Summary, forecast

__all__ = ["Summary", "forecast"]
