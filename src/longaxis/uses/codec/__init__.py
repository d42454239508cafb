"""Lossy compression of video and pictures. docs/compressed-file.md specifies the file.

Frames are taken eight at a time and cut into blocks. `axes` finds the principal axes of the blocks
along time, colour, height and width, `transform` turns blocks into whole-number scores and back,
and `entropy` turns those into bytes and back. `bands` joins the two steps, `groups` chooses how
coarse the scores may be, and `container` holds the results. Decoding uses integers alone.
"""
