"""Text that a person copied from a page."""
