"""Changes that are far too large for their series: lone wild values, and lasting shifts."""
