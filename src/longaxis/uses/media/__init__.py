"""Reading and writing pictures and video. Video, stacks and 16-bit colour need the `media` extra."""
