"""What lookups, reports and the site read."""
