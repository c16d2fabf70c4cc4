"""Measures a model through the daemon's own streaming pipeline."""
