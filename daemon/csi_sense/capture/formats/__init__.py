"""A module for each way that CSI is laid out in bytes. `files` and `packets` tell them apart."""
