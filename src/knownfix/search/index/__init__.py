"""The TF-IDF index: its terms and segments, and writing and reading them."""
