"""Running a command as if knownfix were not there, while listening to what it prints."""
