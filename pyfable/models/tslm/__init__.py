"""Linear regression on time and on other predictors."""
