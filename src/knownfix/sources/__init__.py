"""Readers and fetchers: from files and sites to threads."""
