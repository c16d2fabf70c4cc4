"""The daemon: its loop, its rooms and its child processes."""
