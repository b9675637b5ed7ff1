"""R's formulas: their syntax, and the meaning of their expressions."""
