"""The kept threads: reading them back, and storing each new copy of one."""
