"""Stack Exchange's data dumps: one XML file for each table of a site's database."""

from knownfix.sources.stackexchange.tables import read_stream, recognises

__all__ = ["read_stream", "recognises"]
