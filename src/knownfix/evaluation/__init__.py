"""Measure the product on the marks that a database already holds."""
