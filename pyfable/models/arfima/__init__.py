"""ARMA models of fractionally differenced series."""
