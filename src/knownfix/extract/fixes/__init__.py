"""Find the posts and changes that fix the errors of a thread."""
