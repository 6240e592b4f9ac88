"""Find the advice in a thread: each reply's role, the passages worth quoting, and the fixes."""
