"""The regressors of AUTO: their effects, and how those are estimated."""
