"""Finding the threads that wait for an answer which is known, and drafting the replies."""
