"""`Arima` and `auto_arima`, with the `arima` of stats, which shares their model."""
