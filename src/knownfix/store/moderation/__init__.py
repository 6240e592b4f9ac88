"""What maintainers said: marks, hidden posts and notes."""
