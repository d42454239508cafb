"""Reading and writing pictures and video. All but ordinary pictures need the `media` extra."""
