"""Stack Exchange: its data dumps, and searching through its API."""
