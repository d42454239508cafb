"""Samples compared by their genes: `reading`, then `preparation`, and `expression` fits."""
