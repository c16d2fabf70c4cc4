"""Calibration beside a running daemon: the worker process, and its live takes."""
