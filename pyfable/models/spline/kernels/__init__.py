"""The smoothing spline, and the Kalman filter of its stochastic model."""
