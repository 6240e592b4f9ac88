"""Tools for maintainers: note drafts, reports and triage."""
