"""The TF-IDF index, and the lookup that ranks threads and their advice."""
