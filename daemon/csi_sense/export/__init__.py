"""Frames on their way out: as a summary, a picture, arrays, a recording or a capture."""
