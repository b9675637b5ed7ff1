"""The compiled searches for wild values and for shifts."""
