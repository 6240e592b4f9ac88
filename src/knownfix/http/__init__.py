"""HTTP requests, with pacing, retries, and keys sent only to their own site."""
