"""From the matches of a query to an ordered answer."""
