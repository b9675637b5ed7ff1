"""Panels, distributions, calendars, formulas, errors and options."""
