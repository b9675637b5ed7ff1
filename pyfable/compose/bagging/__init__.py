"""Bootstrapped series, and models averaged over them."""
