"""smooth's ADAM: the ES engine with regressors, several seasons, distributions and occurrence."""
