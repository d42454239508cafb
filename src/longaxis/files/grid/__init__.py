"""What cells mean in any format: the header, the columns' roles, numbers, and rows of totals."""
