"""Rows that are made from the kept tables, and can be made again."""
