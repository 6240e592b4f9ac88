"""Maintainers' notes: reading their files, and finding their errors in threads and pastes."""
