"""Mailing lists: mail files, archive pages, and the archives on the web that hold them."""
