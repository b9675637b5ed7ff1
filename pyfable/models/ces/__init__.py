"""Complex exponential smoothing (Svetunkov, Kourentzes and Ord, 2022)."""
