"""What people run into most, what got worse and what came back, for maintainers."""
