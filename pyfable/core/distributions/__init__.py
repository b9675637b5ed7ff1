"""Forecast distributions, held as arrays with one cell per series and step."""
