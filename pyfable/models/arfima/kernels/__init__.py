"""The compiled parts of ARFIMA."""
