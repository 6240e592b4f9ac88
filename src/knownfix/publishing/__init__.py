"""Making a folder that anybody may be given: a cleaned database, and what serves it."""
