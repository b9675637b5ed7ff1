"""Forecasts that are given by a mean and a variance, and keep to the values that the data take."""
