"""From a post's source markup to blocks of plain text."""
