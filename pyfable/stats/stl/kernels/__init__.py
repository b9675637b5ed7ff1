"""STL and its smoothers, compiled."""
