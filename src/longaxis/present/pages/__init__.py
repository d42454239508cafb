"""A document as plain data, and its rendering as a web page or as text."""
