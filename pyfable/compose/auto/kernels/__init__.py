"""AUTO's compiled loops."""
