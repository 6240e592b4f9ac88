"""Publishing a database as a site, and pulling a copy of one."""
