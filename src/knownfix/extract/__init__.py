"""Errors and fixes in text. Pure functions."""
