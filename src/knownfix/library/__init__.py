"""The library: copies of published databases, kept in the user's data folder."""
