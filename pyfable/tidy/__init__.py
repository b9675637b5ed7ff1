"""The tidy face: tsibbles, mables, fables and dables."""
