"""From packets, on a socket or in a file, to batches of CSI frames."""
