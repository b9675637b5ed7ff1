"""TBATS and BATS (De Livera, Hyndman and Snyder 2011)."""
