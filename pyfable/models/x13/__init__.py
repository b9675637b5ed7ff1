"""X-11 and SEATS, by the US Census Bureau's program X-13ARIMA-SEATS."""
