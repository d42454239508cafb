"""Open tables, which give their samples block by block. `reading.open_table` is the way in."""
