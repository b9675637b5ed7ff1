"""The compiled parts of TBATS and BATS."""
