"""A live page for a browser. It runs in its own process, as one more client of the daemon."""
