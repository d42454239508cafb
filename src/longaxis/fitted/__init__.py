"""What a fit gives: the model, and the passes over new rows that use it."""
