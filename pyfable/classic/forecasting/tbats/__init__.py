"""Models with several seasons: TBATS, BATS and double seasonal Holt-Winters."""
