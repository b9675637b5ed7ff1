"""The tseries package."""
