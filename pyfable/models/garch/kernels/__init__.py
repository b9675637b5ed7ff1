"""The compiled parts of GARCH."""
