"""What sync remembers between runs."""
