"""Frames on their way out: as a summary, a picture, arrays or a recording."""
