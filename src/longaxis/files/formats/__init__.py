"""Each file format: from its bytes to cells, or to a matrix."""
