"""ARIMA models, and regression with ARIMA errors."""
