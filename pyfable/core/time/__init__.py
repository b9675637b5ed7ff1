"""Calendars: the interval of an index, and times written as text."""
