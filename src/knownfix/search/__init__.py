"""Terms, the TF-IDF index and ranking."""
