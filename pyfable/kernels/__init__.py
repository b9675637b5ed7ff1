"""Compiled code: arrays in, arrays out, status codes in place of exceptions."""
