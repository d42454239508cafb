"""How things are said: the sentences of each language, the names of columns, and numbers."""
