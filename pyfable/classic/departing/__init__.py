"""How a classic result finds the departures from R that changed it: by making its call again."""
