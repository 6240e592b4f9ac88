"""GitHub issues and Discussions."""
