"""Keeping the database in step with the sites that it was filled from."""
